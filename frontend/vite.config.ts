import { defineConfig } from "vite";

export default defineConfig({
  logLevel: "warn",
  build: {
    target: "safari15",
    // Fonts must stay files: the content security policy allows data: only for images.
    assetsInlineLimit: (file) => file.endsWith(".svg"),
    modulePreload: { polyfill: false },
    reportCompressedSize: false,
    // "use client" in the libraries is for servers that render React.
    rolldownOptions: { onLog: (level, log, report) => log.code === "MODULE_LEVEL_DIRECTIVE" || report(level, log) },
  },
});

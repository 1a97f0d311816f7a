import { defineConfig } from "@playwright/test";
import { chromium } from "./tests/support/paths";

export default defineConfig({
  testDir: "tests",
  timeout: 120_000,
  globalTimeout: 900_000,
  expect: { timeout: 20_000 },
  workers: 2,
  fullyParallel: true,
  reporter: "list",
  use: {
    viewport: { width: 1180, height: 780 },
    launchOptions: { executablePath: chromium },
    actionTimeout: 20_000,
    screenshot: "only-on-failure",
  },
});

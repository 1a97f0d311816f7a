// Runs a peer library on files and prints JSON. Loading it and reading the files are not timed.
import { readFileSync } from "node:fs";

const jobs = {
  // The first text only warms the tokenizer up.
  async count([first, ...texts]) {
    const { countTokens } = await import("gpt-tokenizer/encoding/o200k_base");
    const count = (text) => countTokens(text, { disallowedSpecial: new Set() });
    count(first);
    const start = performance.now();
    const tokens = texts.map(count);
    return { tokens, seconds: (performance.now() - start) / 1e3 };
  },

  async extract(pages) {
    const { Readability } = await import("@mozilla/readability");
    const { JSDOM, VirtualConsole } = await import("jsdom");
    const start = process.cpuUsage();
    const texts = [];
    for (const page of pages) {
      const { window } = new JSDOM(page, { url: "http://localhost/", virtualConsole: new VirtualConsole() });
      texts.push(new Readability(window.document).parse()?.textContent ?? "");
      window.close();
      await new Promise(setImmediate); // jsdom lets go of a page only between tasks
    }
    const { user, system } = process.cpuUsage(start);
    return { texts, seconds: (user + system) / 1e6 };
  },
};

const [job, ...files] = process.argv.slice(2);
console.log(JSON.stringify(await jobs[job](files.map((file) => readFileSync(file, "utf8")))));

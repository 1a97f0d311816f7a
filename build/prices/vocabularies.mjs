// Writes internal/tokens/vocabulary: each file holds its tokens in rank order, as a length byte and the token.
import { writeFileSync } from "node:fs";
import cl100k from "gpt-tokenizer/bpeRanks/cl100k_base";
import o200k from "gpt-tokenizer/bpeRanks/o200k_base";
import mistral from "mistral-tokenizer-js";

/** @param {string} name @param {(string | number[])[]} tokens */
function write(name, tokens) {
  const records = tokens.map((token) => Buffer.from(token)).flatMap((bytes) => [Buffer.of(bytes.length), bytes]);
  writeFileSync(new URL(`../../internal/tokens/vocabulary/${name}.bin`, import.meta.url), Buffer.concat(records));
}

// SentencePiece ranks a token by its first merge. Single characters are never merged into, so they come last.
const merged = [...mistral.merges.keys()].map((pair) => pair.replace(" ", ""));
const characters = mistral.vocabById.filter((token) => [...token].length === 1);

write("o200k", o200k);
write("cl100k", cl100k);
write("mistral", [...new Set([...merged, ...characters])].map((token) => token.replaceAll("▁", " ")));

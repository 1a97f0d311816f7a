import { Marked, type Token, type TokenizerExtension } from "marked";

function math(name: string, level: "block" | "inline", pattern: RegExp, opening: RegExp): TokenizerExtension {
  return {
    name,
    level,
    start: (source) => opening.exec(source)?.index,
    tokenizer(source) {
      const match = pattern.exec(source);
      return match ? { type: name, raw: match[0], text: match.slice(1).find((group) => group !== undefined) } : undefined;
    },
  };
}

const marked = new Marked({
  gfm: true,
  extensions: [
    math("displayMath", "block", /^ {0,3}(?:\$\$((?:[^$]|\$(?!\$))+)\$\$|\\\[([^]+?)\\\]) *(?:\n+|$)/, /(?!)/),
    // "$5 and $10" is money: maths hugs its dollars, and no digit follows the last one.
    math(
      "math",
      "inline",
      /^(?:\$\$([^$]+)\$\$|\\\(([^]+?)\\\)|\\\[(\s[^]+?\s)\\\]|\$([^\s$](?:[^$\n`]*[^\s$\\])?)\$(?![\w$]))/,
      /\$|\\[([]/,
    ),
  ],
});

export interface Lexed {
  text: string;
  blocks: Token[];
}

/** Splits Markdown into blocks. When it continues an earlier text, only the last blocks are read again. */
export function lex(text: string, earlier?: Lexed): Lexed {
  const stillOpen = 3;
  const settled = earlier?.blocks.slice(0, -stillOpen) ?? [];
  const prefix = settled.map((block) => block.raw).join("");
  try {
    return {
      text,
      blocks: text.startsWith(prefix) ? [...settled, ...marked.lexer(text.slice(prefix.length))] : marked.lexer(text),
    };
  } catch {
    // Thousands of nested quotes overflow the stack.
    return { text, blocks: [{ type: "code", raw: text, text }] };
  }
}

export function decodeEntities(text: string): string {
  return text.replace(
    /&#?\w+;/g,
    (entity) => new DOMParser().parseFromString(`<p>${entity}`, "text/html").body.textContent ?? entity,
  );
}

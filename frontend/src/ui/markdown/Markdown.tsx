// Markdown becomes React elements, never HTML, so whatever a model or a page wrote stays inert.
import { ImageIcon } from "lucide-react";
import type { MarkedToken, Token, Tokens } from "marked";
import { createElement, Fragment, memo, useState, type ReactNode } from "react";
import { act } from "../../state/app";
import { Button, CopyButton } from "../Button";
import { deferred } from "../deferred";
import { hostOf, Link } from "../Link";
import { decodeEntities, lex, type Lexed } from "./lex";

const Highlighted = deferred(
  () => import("./Highlighted"),
  ({ text }) => text,
);
const Maths = deferred(
  () => import("./Maths"),
  ({ tex }) => tex,
);

type AnyToken = MarkedToken | { type: "math" | "displayMath"; raw: string; text: string };

const deepest = 24;

export const Markdown = memo(function Markdown({ text }: { text: string }) {
  const [lexed, setLexed] = useState<Lexed>(() => lex(text));
  if (lexed.text !== text) setLexed(lex(text, lexed));
  return (
    <div className="markdown">
      {lexed.blocks.map((block, i) => (
        <Block key={i} token={block} />
      ))}
    </div>
  );
});

const Block = memo(
  function Block({ token }: { token: Token }) {
    return render(token as AnyToken, 0);
  },
  (before, after) => before.token.raw === after.token.raw,
);

function render(token: AnyToken, depth: number): ReactNode {
  if (depth > deepest) return token.raw;
  const all = (tokens: Token[] = []) =>
    tokens.map((child, i) => <Fragment key={i}>{render(child as AnyToken, depth + 1)}</Fragment>);
  switch (token.type) {
    case "space":
    case "def":
    case "checkbox":
      return null;
    case "paragraph":
      return <p>{all(token.tokens)}</p>;
    case "heading":
      return createElement(`h${Math.min(token.depth + 1, 6)}`, null, all(token.tokens));
    case "text":
      return token.tokens ? all(token.tokens) : decodeEntities(token.text);
    case "escape":
      return token.text;
    case "strong":
    case "em":
    case "del":
    case "blockquote":
      return createElement(token.type, null, all(token.tokens));
    case "br":
    case "hr":
      return createElement(token.type);
    case "html":
      return /^<br\s*\/?>$/i.test(token.raw) ? (
        <br />
      ) : token.block ? (
        <p className="literal">{token.raw.trimEnd()}</p>
      ) : (
        token.raw
      );
    case "codespan":
      return <code>{token.text}</code>;
    case "code":
      return <Code text={token.text} language={token.lang?.split(/\s/)[0] ?? ""} />;
    case "link":
      return <Link url={decodeEntities(token.href)}>{all(token.tokens)}</Link>;
    case "image":
      return <RemoteImage key={token.href} url={decodeEntities(token.href)} alt={token.text} />;
    case "list":
      return createElement(
        token.ordered ? "ol" : "ul",
        { start: token.start || undefined },
        token.items.map((item, i) => (
          <li key={i} className={item.task ? "task" : undefined}>
            {item.task && <input type="checkbox" checked={item.checked} disabled aria-label={item.checked ? "Done" : "To do"} />}
            {all(item.tokens)}
          </li>
        )),
      );
    case "table":
      return <Table token={token} all={all} />;
    case "math":
    case "displayMath":
      return <Maths tex={token.text} display={token.type === "displayMath" || /^(\$\$|\\\[)/.test(token.raw)} />;
    default:
      return token.raw;
  }
}

function Table({ token, all }: { token: Tokens.Table; all(tokens: Token[]): ReactNode }) {
  const cells = (tag: "th" | "td", row: Tokens.TableCell[]) =>
    row.map((cell, i) => createElement(tag, { key: i, style: { textAlign: cell.align ?? "left" } }, all(cell.tokens)));
  return (
    <div className="table-scroll" tabIndex={0} role="group" aria-label="Table">
      <table>
        <thead>
          <tr>{cells("th", token.header)}</tr>
        </thead>
        <tbody>
          {token.rows.map((row, i) => (
            <tr key={i}>{cells("td", row)}</tr>
          ))}
        </tbody>
      </table>
    </div>
  );
}

function Code({ text, language }: { text: string; language: string }) {
  const longestHighlighted = 30_000;
  return (
    <div className="code">
      <div className="code-head">
        <span>{language || "text"}</span>
        <CopyButton text={text} label="Copy code" />
      </div>
      <pre tabIndex={0}>
        <code>{language && text.length < longestHighlighted ? <Highlighted text={text} language={language} /> : text}</code>
      </pre>
    </div>
  );
}

/** Loading an image tells its server whatever is in the address, so it takes a click, and Go does the fetching. */
function RemoteImage({ url, alt }: { url: string; alt: string }) {
  const [source, setSource] = useState<string>();
  if (source) return <img src={source} alt={alt} />;
  return (
    <Button icon={ImageIcon} title={url} onClick={() => void act("fetchImage", url).then(setSource)}>
      Load image from {hostOf(url).slice(0, 60)}
    </Button>
  );
}

import { useState } from "react";
import { Button } from "./Button";

const firstPart = 20_000;

/** Plain text in a scrolling box. Laying out megabytes would freeze the window, so a long text opens in steps. */
export function Pre({ text, label }: { text: string; label: string }) {
  const [shown, setShown] = useState(firstPart);
  return (
    <>
      <pre className="box" tabIndex={0} role="group" aria-label={label}>
        {text.slice(0, shown)}
      </pre>
      {text.length > shown && (
        <Button onClick={() => setShown(shown * 8)}>
          Show more ({(text.length - shown).toLocaleString("en")} characters left)
        </Button>
      )}
    </>
  );
}

const lineKinds: Record<string, string | undefined> = { "+": "added", "-": "removed", "@": "hunk" };

export function Diff({ text }: { text: string }) {
  const lines = text
    .replace(/^--- .*\n\+\+\+ .*\n/, "")
    .replace(/\n$/, "")
    .split("\n");
  const mostLines = 2000;
  if (lines.length > mostLines) return <Pre text={text} label="Changes" />;
  return (
    <pre className="box diff" tabIndex={0} role="group" aria-label="Changes">
      {lines.map((line, i) => (
        <span key={i} className={lineKinds[line.charAt(0)]}>
          {line + "\n"}
        </span>
      ))}
    </pre>
  );
}

/** Indents JSON for reading. Anything else, and JSON whose numbers would not survive, stays as it is. */
export function indented(text: string): string {
  if (text.length > 200_000 || !/^\s*[[{]/.test(text) || /\d{16}/.test(text)) return text;
  try {
    return JSON.stringify(JSON.parse(text), null, 2);
  } catch {
    return text;
  }
}

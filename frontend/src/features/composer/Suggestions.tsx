import { Database, FileText, MessageSquareText, Sparkles, type LucideIcon } from "lucide-react";
import { useState, type KeyboardEvent } from "react";
import { call } from "../../api/bridge";
import { useAction, useQuery } from "../../api/hooks";
import type { conversation } from "../../api/types";
import { Button } from "../../ui/Button";
import { Dialog } from "../../ui/Dialog";
import { TextField } from "../../ui/Fields";
import { Failure } from "../../ui/Notice";

const icons: Record<string, LucideIcon | undefined> = {
  file: FileText,
  resource: Database,
  skill: Sparkles,
  prompt: MessageSquareText,
};

interface Suggesting {
  items: conversation.Suggestion[];
  at: number;
  /** Set when the list is open and has nothing in it. */
  hint?: string;
  pick(item: conversation.Suggestion): void;
  /** Returns whether the list used the key. */
  onKey(event: KeyboardEvent): boolean;
}

/** Follows an @ at the end of the text, or a / at its start. */
export function useSuggestions(
  text: string,
  workspace: string,
  onPick: (item: conversation.Suggestion, rest: string) => void,
): Suggesting {
  const typed = /^\/[^\s/]*$/.exec(text)?.[0] ?? /(?:^|\s)(@\S*)$/.exec(text.slice(-200))?.[1] ?? "";
  const [cursor, setCursor] = useState({ typed, at: 0 });
  const [dismissed, setDismissed] = useState("");
  const open = typed !== "" && dismissed !== text;
  const { data, loading } = useQuery("suggest", [workspace, typed], { skip: !open, delay: 60 });
  const items =
    (open && data?.filter((item) => (item.kind === "skill" || item.kind === "prompt") === typed.startsWith("/"))) || [];
  const at = cursor.typed === typed ? Math.min(cursor.at, items.length - 1) : 0;
  const pick = (item: conversation.Suggestion) => onPick(item, text.slice(0, -typed.length));
  const onKey = (event: KeyboardEvent) => {
    const item = items[at];
    if (!item) return false;
    if (event.key === "ArrowDown" || event.key === "ArrowUp")
      setCursor({ typed, at: (at + (event.key === "ArrowDown" ? 1 : items.length - 1)) % items.length });
    else if (event.key === "Enter" || event.key === "Tab") pick(item);
    else if (event.key === "Escape") setDismissed(text);
    else return false;
    event.preventDefault();
    return true;
  };
  const hint = typed.startsWith("/")
    ? "No skill or MCP prompt has that name."
    : "No file in this chat's folder, and no MCP resource, has that name.";
  return { items, at, pick, onKey, hint: open && !loading && items.length === 0 ? hint : undefined };
}

export function Suggestions({ items, at, hint, pick }: Suggesting) {
  if (hint)
    return (
      <p className="floating suggestions help" role="status">
        {hint}
      </p>
    );
  if (items.length === 0) return null;
  return (
    <div id="suggestions" className="floating menu suggestions" role="listbox" aria-label="Suggestions">
      {items.map((item, i) => {
        const Icon = icons[item.kind] ?? FileText;
        return (
          <div
            key={`${item.service} ${item.uri} ${item.name}`}
            id={`suggestion-${i}`}
            ref={(element) => void (i === at && element?.scrollIntoView({ block: "nearest" }))}
            className="menu-item"
            role="option"
            aria-selected={i === at}
            onMouseDown={(event) => event.preventDefault()}
            onClick={() => pick(item)}
          >
            <Icon aria-hidden />
            <span className="clip">{item.name}</span>
            <small className="clip grow">{item.description}</small>
            <small>{item.service}</small>
          </div>
        );
      })}
    </div>
  );
}

export function PromptDialog({
  prompt,
  onText,
  onClose,
}: {
  prompt: conversation.Suggestion;
  onText(text: string): void;
  onClose(): void;
}) {
  const [values, setValues] = useState<Record<string, string>>({});
  const action = useAction();
  const run = async () => {
    onText(await call("promptText", prompt.service ?? "", prompt.name, values));
    onClose();
  };
  return (
    <Dialog
      title={prompt.name}
      onClose={onClose}
      onSubmit={() => action.run(run)}
      footer={
        <Button type="submit" variant="primary" busy={action.busy} data-first={!prompt.arguments || undefined}>
          Run prompt
        </Button>
      }
    >
      <p className="help">{prompt.description || `A prompt from ${prompt.service}.`}</p>
      {prompt.arguments?.map(({ name, description, required }, i) => (
        <TextField
          key={name}
          label={name + (required ? "" : " (optional)")}
          help={description}
          required={required}
          data-first={i === 0 || undefined}
          value={values[name] ?? ""}
          onValue={(value) => setValues({ ...values, [name]: value })}
        />
      ))}
      <Failure error={action.error} />
    </Dialog>
  );
}

import { ChevronDown, ShieldQuestion } from "lucide-react";
import { useEffect, useState } from "react";
import { call } from "../../api/bridge";
import { useAction } from "../../api/hooks";
import type { approval } from "../../api/types";
import { Button } from "../../ui/Button";
import { Menu, MenuItem } from "../../ui/Menu";
import { Badge, Failure, Notice } from "../../ui/Notice";
import { defaultEntries, SchemaForm, valuesOf } from "../../ui/SchemaForm";
import { Diff, Pre } from "../../ui/Text";
import { Fold } from "../../ui/Fold";

function titleOf({ kind, service, tool, effect }: approval.Request): string {
  if (kind === "sampling") return `Let ${service} use your model?`;
  if (kind === "form") return `${service} needs some information`;
  if (kind === "link") return `${service} asks you to open a page`;
  if (effect.kind === "command") return "Run this command?";
  if (effect.kind === "fetch") return "Open an address that the model came up with?";
  if (effect.kind === "write" && effect.paths?.length) return `Change ${effect.paths.join(", ")}?`;
  return `Run ${tool}?`;
}

function Details({ request }: { request: approval.Request }) {
  const { effect, arguments: args = "" } = request;
  const essence = effect.command || effect.urls?.join("\n") || request.url;
  const complete = args && <Pre text={args} label="Complete arguments" />;
  return (
    <>
      {request.change && (
        <>
          <Notice tone="warning">This has changed since you allowed it, so your permission is suspended.</Notice>
          <Diff text={request.change} />
        </>
      )}
      {effect.sensitive && <Notice tone="warning">Other programs run or obey this file, so changing it always asks.</Notice>}
      {effect.kind === "fetch" && (
        <p className="help">It did not come from you, a search or a page. An address can carry private data out.</p>
      )}
      {(request.message || effect.note) && <p className="literal">{request.message || effect.note}</p>}
      {effect.diff ? <Diff text={effect.diff} /> : essence ? <Pre text={essence} label="What would be done" /> : complete}
      {(effect.diff || essence) && complete && <Fold label="Complete arguments">{complete}</Fold>}
    </>
  );
}

export function RequestCard({ request }: { request: approval.Request }) {
  const [entries, setEntries] = useState(() => defaultEntries(request.schema));
  const [reason, setReason] = useState("");
  const action = useAction();
  const answer = (choice: string) =>
    action.run(async () => {
      if (request.kind === "link" && choice !== "refuse") await call("openLink", request.url ?? "");
      await call("answer", request.id, {
        choice,
        reason,
        values: request.kind === "form" ? valuesOf(request.schema, entries) : undefined,
      });
    });
  // The next card appears where this one was, so a double click must not allow it unread.
  const [armed, setArmed] = useState(false);
  useEffect(() => {
    const timer = setTimeout(() => setArmed(true), 400);
    return () => clearTimeout(timer);
  }, []);
  const [first, ...wider] = request.offers;
  return (
    <form
      className="request stack"
      aria-label="Approval"
      onSubmit={(event) => {
        event.preventDefault();
        answer(first?.choice ?? "refuse");
      }}
    >
      <div className="row" role="alert">
        <ShieldQuestion aria-hidden />
        <h2 className="grow">{titleOf(request)}</h2>
        {request.readOnlyHint && <Badge title="Tokeny shows this claim but cannot check it.">says it only reads</Badge>}
        {request.service !== "builtin" && <Badge>{request.service}</Badge>}
      </div>
      <Details request={request} />
      {request.kind === "form" && <SchemaForm schema={request.schema} entries={entries} onEntries={setEntries} />}
      <Failure error={action.error} />
      <div className="row wrap">
        <Button type="submit" variant="primary" disabled={!armed}>
          {first?.label}
        </Button>
        {wider.length > 0 && (
          <Menu
            align="start"
            trigger={
              <Button>
                Remember <ChevronDown aria-hidden />
              </Button>
            }
          >
            {wider.map(({ choice, label }) => (
              <MenuItem key={choice} onSelect={() => answer(choice)}>
                {label}
              </MenuItem>
            ))}
          </Menu>
        )}
        {request.kind === "tool" && (
          <input
            className="grow"
            aria-label="Reason for refusing"
            placeholder="Or tell the model why not"
            value={reason}
            onChange={(event) => setReason(event.target.value)}
            onKeyDown={(event) => {
              if (event.key !== "Enter") return;
              event.preventDefault(); // Enter here must never allow the call
              if (reason && !event.nativeEvent.isComposing && event.keyCode !== 229) answer("refuse");
            }}
          />
        )}
        <Button onClick={() => answer("refuse")}>{request.kind === "tool" ? "Refuse" : "Decline"}</Button>
      </div>
    </form>
  );
}

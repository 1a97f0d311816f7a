import { act, useApp } from "../../state/app";
import { Button } from "../../ui/Button";
import { Markdown } from "../../ui/markdown/Markdown";
import { Loading, Notice } from "../../ui/Notice";
import { Reasoning } from "./Reasoning";
import { RequestCard } from "./RequestCard";

/** The end of the chat: what is streaming in, what waits for an answer, or how to go on. */
export function LiveReply({ chatId }: { chatId: string }) {
  const live = useApp((state) => state.live[chatId]);
  const last = useApp((state) => state.view?.rows.at(-1));
  const unsaved = useApp((state) => state.unsaved[chatId]);
  if (!last) return null;
  const calls = last.message.parts.flatMap((part) => part.call ?? []);
  if (!live) {
    const cutOff = calls.length > 0 || (last.message.role === "user" && last.message.parts[0]?.kind !== "note");
    if (!cutOff && !(unsaved && !last.message.stop)) return null;
    return (
      <Notice
        tone={unsaved ? "danger" : "neutral"}
        actions={<Button onClick={() => void act("continueChat", chatId)}>Continue</Button>}
      >
        {unsaved || "This turn has not finished."}
      </Notice>
    );
  }
  const working = calls.some((call) => !last.results?.[call.id]);
  return (
    <div className="reply live" aria-busy>
      {live.reasoning && <Reasoning text={live.reasoning} active={!live.text} />}
      {live.text && <Markdown text={live.text} />}
      {live.requests.map((request) => (
        <RequestCard key={request.id} request={request} />
      ))}
      {!working && (live.text || !live.reasoning) && <Loading>{live.status || (live.text ? "Writing…" : "Thinking…")}</Loading>}
    </div>
  );
}

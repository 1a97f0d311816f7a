import { FileText, Pencil } from "lucide-react";
import { useState, type ReactNode } from "react";
import { call } from "../../api/bridge";
import { useAction } from "../../api/hooks";
import type { chat } from "../../api/types";
import { Button, CopyButton, IconButton } from "../../ui/Button";
import { Failure } from "../../ui/Notice";
import { Pre } from "../../ui/Text";
import { useEnter } from "../../ui/useEnter";
import { StoredImage } from "./Stored";

const longestBubble = 6000;

function Editor({ chatId, replaces, initial, onClose }: { chatId: string; replaces: number; initial: string; onClose(): void }) {
  const [text, setText] = useState(initial);
  const action = useAction();
  const enter = useEnter();
  const setup = { model: "", workspace: "", mode: "ask" as const, withoutServices: [] };
  const send = () => action.run(() => call("send", { chatId, text, attachments: [], replaces, setup }).then(onClose));
  return (
    <div className="editor stack">
      <textarea
        aria-label="Edit your message"
        autoFocus
        rows={Math.min(text.split("\n").length + 1, 14)}
        value={text}
        onChange={(event) => setText(event.target.value)}
        onCompositionEnd={enter.onCompositionEnd}
        onKeyDown={(event) => {
          if (enter.isComposing(event)) return;
          if (event.key === "Escape") onClose();
          if (event.key !== "Enter" || event.shiftKey) return;
          event.preventDefault();
          send();
        }}
      />
      <Failure error={action.error} />
      <div className="row">
        <span className="help grow">The earlier version is kept.</span>
        <Button onClick={onClose}>Cancel</Button>
        <Button variant="primary" busy={action.busy} onClick={send}>
          Resend
        </Button>
      </div>
    </div>
  );
}

export function UserMessage({
  chatId,
  message,
  editable,
  children,
}: {
  chatId: string;
  message: chat.Message;
  editable: boolean;
  children: ReactNode;
}) {
  const [editing, setEditing] = useState(false);
  const text = message.parts.find((part) => part.kind === "text")?.text ?? "";
  return (
    <article className="yours" aria-label="Your message">
      <div className="row wrap">
        {message.parts.map(({ kind, file }, i) => {
          if (!file) return null;
          return kind === "image" ? (
            <StoredImage key={i} file={file} />
          ) : (
            <span key={i} className="chip">
              <FileText aria-hidden /> {file.name}
            </span>
          );
        })}
      </div>
      {editing ? (
        <Editor chatId={chatId} replaces={message.id} initial={text} onClose={() => setEditing(false)} />
      ) : (
        <>
          {text && <div className="bubble">{text.length > longestBubble ? <Pre text={text} label="Your message" /> : text}</div>}
          <div className="yours-foot">
            <CopyButton text={text} label="Copy message" />
            <IconButton label="Edit" icon={Pencil} disabled={!editable} onClick={() => setEditing(true)} />
            {children}
          </div>
        </>
      )}
    </article>
  );
}

import { ChevronLeft, ChevronRight, RefreshCw } from "lucide-react";
import { memo } from "react";
import type { chat, conversation } from "../../api/types";
import { act, openSettings } from "../../state/app";
import { Button, CopyButton, IconButton } from "../../ui/Button";
import { compact, dollars, duration, modelName } from "../../ui/format";
import { Markdown } from "../../ui/markdown/Markdown";
import { Notice } from "../../ui/Notice";
import { Pre } from "../../ui/Text";
import { Fold } from "../../ui/Fold";
import { Reasoning } from "./Reasoning";
import { ToolCard } from "./ToolCard";
import { UndoBar } from "./UndoBar";
import { UserMessage } from "./UserMessage";

interface RowProps {
  chatId: string;
  row: conversation.Row;
  last: boolean;
  running: boolean;
}

export const MessageRow = memo(function MessageRow(props: RowProps) {
  const { chatId, row, running } = props;
  const first = row.message.parts[0];
  const branches = <Branches {...props} />;
  return (
    <>
      {row.message.role === "assistant" ? (
        <Reply {...props} />
      ) : first?.kind === "note" || first?.kind === "checkpoint" ? (
        <div className="aside">
          <Aside part={first} /> {branches}
        </div>
      ) : (
        <UserMessage chatId={chatId} message={row.message} editable={!running}>
          {branches}
        </UserMessage>
      )}
      {row.undo && !(running && props.last) && <UndoBar chatId={chatId} undo={row.undo} disabled={running} />}
    </>
  );
});

function Aside({ part }: { part: chat.Part }) {
  const text = part.text || "Older tool results are now sent as handles, which the model can read again.";
  return (
    <Fold
      label={
        part.kind === "note" ? (
          <span className="clip">Told the model: {text.slice(0, 200)}</span>
        ) : (
          "Made room in the model's context. The full chat is kept."
        )
      }
    >
      <Pre text={text} label="What the model was told" />
    </Fold>
  );
}

function Branches({ chatId, row: { message, branches }, running }: RowProps) {
  if (!branches) return null;
  const at = branches.indexOf(message.id);
  const button = (to: number | undefined) => ({
    disabled: running || !to,
    onClick: () => void act("switchBranch", chatId, to ?? 0),
  });
  return (
    <span className="branches">
      <IconButton label="Previous version" icon={ChevronLeft} {...button(branches[at - 1])} />
      {at + 1} / {branches.length}
      <IconButton label="Next version" icon={ChevronRight} {...button(branches[at + 1])} />
    </span>
  );
}

function usageLine({ model = "", usage }: chat.Message): string {
  if (!usage) return modelName(model);
  const about = usage.estimated ? "~" : "";
  const writing = (usage.millis ?? 0) - (usage.firstTokenMillis ?? 0);
  return [
    modelName(model),
    `${about}${compact(usage.input)} in` + (usage.cacheRead ? ` (${compact(usage.cacheRead)} cached)` : ""),
    `${about}${compact(usage.output)} out`,
    usage.cost === undefined ? "cost unknown" : about + dollars(usage.cost),
    `${duration(usage.firstTokenMillis ?? 0)} to first token`,
    writing > 0 && `${compact((usage.output * 1000) / writing)} tokens/s`,
  ]
    .filter(Boolean)
    .join(" · ");
}

function Reply(props: RowProps) {
  const { chatId, row, last, running } = props;
  const { message } = row;
  const text = message.parts.flatMap((part) => (part.kind === "text" && part.text) || []).join("\n\n");
  const isStep = message.parts.some((part) => part.call);
  return (
    <article className={isStep ? "reply step" : "reply"} aria-label="Reply">
      {message.parts.map((part, i) => {
        if (part.call)
          return (
            <ToolCard
              key={i}
              chatId={chatId}
              call={part.call}
              result={row.results?.[part.call.id]}
              active={running && last}
              usage={usageLine(message)}
            />
          );
        if (!part.text) return null;
        return part.kind === "reasoning" ? <Reasoning key={i} text={part.text} /> : <Markdown key={i} text={part.text} />;
      })}
      <Ending {...props} empty={!text && !isStep} />
      {(!isStep || row.branches) && (
        <div className="reply-foot">
          {text && <CopyButton text={text} label="Copy reply" />}
          <IconButton
            label="Regenerate"
            icon={RefreshCw}
            disabled={running}
            onClick={() => void act("regenerate", chatId, message.id)}
          />
          <Branches {...props} />
          <span className="usage">{usageLine(message)}</span>
        </div>
      )}
    </article>
  );
}

function Ending({ chatId, row: { message }, last, running, empty }: RowProps & { empty: boolean }) {
  const goOn = (label: string) => last && !running && <Button onClick={() => void act("continueChat", chatId)}>{label}</Button>;
  switch (message.stop) {
    case "failed":
      return (
        <Notice
          tone="danger"
          actions={
            last &&
            !running && (
              <>
                <Button onClick={() => openSettings("models")}>Model settings</Button>
                {goOn("Try again")}
              </>
            )
          }
        >
          {message.error}
        </Notice>
      );
    case "limit":
    case "loop":
      return (
        <Notice tone="warning" actions={goOn(message.stop === "limit" ? "Go past the limit" : "Continue")}>
          {message.error}
        </Notice>
      );
    case "stopped":
      return <Notice actions={goOn("Continue")}>Stopped.</Notice>;
    case "length":
      return (
        <Notice tone="warning" actions={goOn("Continue")}>
          The reply reached its length limit.
        </Notice>
      );
    default:
      return empty && <Notice actions={goOn("Try again")}>The model sent an empty reply.</Notice>;
  }
}

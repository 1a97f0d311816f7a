import { ArrowUp, FileText, ImageIcon, Paperclip, Square, X } from "lucide-react";
import { useCallback, useEffect, useLayoutEffect, useRef, useState, type KeyboardEvent } from "react";
import { call, onFileDrop } from "../../api/bridge";
import { useAction } from "../../api/hooks";
import type { conversation } from "../../api/types";
import { act, useApp } from "../../state/app";
import { openChat } from "../../state/view";
import { IconButton, Spinner } from "../../ui/Button";
import { compact } from "../../ui/format";
import { Failure } from "../../ui/Notice";
import { useEnter } from "../../ui/useEnter";
import { Gauge } from "./Gauge";
import { ModelPicker } from "./ModelPicker";
import { SetupPickers } from "./SetupPickers";
import { PromptDialog, Suggestions, useSuggestions } from "./Suggestions";
import { useDraft } from "./useDraft";
import { useSetup } from "./useSetup";

const largestAttachment = 50 << 20;

/** Go refuses a file past its limit, and one byte more is enough for it to say so. */
function attachBlob(file: File): Promise<conversation.Attachment> {
  return new Promise((resolve, reject) => {
    const reader = new FileReader();
    reader.onerror = () => reject(new Error(`${file.name} cannot be read.`));
    reader.onload = () => resolve(call("attach", file.name, String(reader.result).split(",")[1] ?? ""));
    reader.readAsDataURL(file.slice(0, largestAttachment + 1));
  });
}

export function Composer({ chatId }: { chatId: string }) {
  const running = useApp((state) => chatId in state.live);
  const { draft, change, send } = useDraft(chatId);
  const { setup } = useSetup(chatId);
  const [prompt, setPrompt] = useState<conversation.Suggestion>();
  const sending = useAction();
  const attaching = useAction();
  const enter = useEnter();
  const input = useRef<HTMLTextAreaElement>(null);

  const { run: runAttach } = attaching;
  const attach = useCallback(
    (jobs: (() => Promise<conversation.Attachment>)[]) =>
      runAttach(async () => {
        const outcomes = await Promise.allSettled(
          jobs.map(async (job) => {
            const added = await job();
            change((now) => ({ ...now, attachments: [...now.attachments.filter((each) => each.uri !== added.uri), added] }));
          }),
        );
        const failures = outcomes.flatMap((outcome) => (outcome.status === "rejected" ? String(outcome.reason).replace(/^Error: /, "") : []));
        if (failures.length > 0) throw new Error(failures.join(" "));
      }),
    [runAttach, change],
  );
  const attachPaths = useCallback((paths: string[] = []) => attach(paths.map((path) => () => call("attachFile", path))), [attach]);
  const attachBlobs = (files: FileList) => attach([...files].map((file) => () => attachBlob(file)));
  useEffect(() => onFileDrop(attachPaths), [attachPaths]);

  const suggestions = useSuggestions(draft.text, setup.workspace, (picked, rest) => {
    change((now) => ({ ...now, text: picked.kind === "skill" ? `/${picked.name} ` : rest }));
    if (picked.kind === "prompt") setPrompt(picked);
    else if (picked.kind !== "skill") attach([() => call("attachMention", setup.workspace, picked)]);
  });

  const ready = !running && !sending.busy && !attaching.busy;
  const submit = () =>
    sending.run(async () => {
      attaching.clear();
      const chat = await send((sent) => call("send", { chatId, ...sent, replaces: 0, setup }));
      if (chatId) return;
      // Wide permissions are chosen for each chat; the folder and the model carry over.
      useApp.setState((state) => ({ setup: { ...state.setup, mode: "ask" } }));
      openChat(chat.id);
    });
  const filled = draft.text.trim() !== "" || draft.attachments.length > 0;
  const onKeyDown = (event: KeyboardEvent) => {
    if (enter.isComposing(event) || suggestions.onKey(event)) return;
    if (event.key === "Escape" && running) void act("stop", chatId);
    if (event.key !== "Enter" || event.shiftKey) return;
    event.preventDefault();
    if (ready && filled) submit();
  };
  useLayoutEffect(() => input.current?.focus(), []);

  return (
    <div className="composer-frame column">
      <Failure error={sending.error ?? attaching.error} />
      <div className="composer" onDrop={(event) => attachBlobs(event.dataTransfer.files)}>
        <Suggestions {...suggestions} />
        {(draft.attachments.length > 0 || attaching.busy) && (
          <div className="row wrap attachments">
            {draft.attachments.map((each) => (
              <span key={each.uri} className="chip">
                {each.mime.startsWith("image/") ? <ImageIcon aria-hidden /> : <FileText aria-hidden />}
                <span className="clip">{each.name}</span> <small>{compact(each.tokens)} tokens</small>
                <IconButton label={`Remove ${each.name}`} icon={X} onClick={() => change((now) => ({ ...now, attachments: now.attachments.filter((other) => other !== each) }))} />
              </span>
            ))}
            {attaching.busy && <Spinner />}
          </div>
        )}
        {/* The hidden copy gives the box its height, with no measuring on each key. */}
        <div className="growing" data-copy={draft.text.slice(0, 4000)}>
          <textarea
            ref={input}
            rows={1}
            aria-label="Message"
            aria-controls={suggestions.items.length > 0 ? "suggestions" : undefined}
            aria-activedescendant={suggestions.items.length > 0 ? `suggestion-${suggestions.at}` : undefined}
            placeholder={setup.model ? "Ask anything. @ adds a file, / runs a skill." : "Connect a model above, then ask anything."}
            value={draft.text}
            onChange={({ target: { value: text } }) => {
              change((now) => ({ ...now, text }));
              sending.clear();
            }}
            onCompositionEnd={enter.onCompositionEnd}
            onKeyDown={onKeyDown}
            onPaste={(event) => {
              // A spreadsheet copies a picture of its cells beside their text.
              if (event.clipboardData.files.length === 0 || event.clipboardData.types.includes("text/rtf")) return;
              event.preventDefault();
              attachBlobs(event.clipboardData.files);
            }}
          />
        </div>
        <div className="composer-bar">
          <IconButton label="Attach files" icon={Paperclip} onClick={() => void act("pickFiles").then(attachPaths)} />
          <SetupPickers chatId={chatId} />
          <span className="grow" />
          <ModelPicker chatId={chatId} />
          {running ? (
            <IconButton className="send" variant="primary" label="Stop" icon={Square} onClick={() => void act("stop", chatId)} />
          ) : (
            <IconButton className="send" variant="primary" label="Send" icon={ArrowUp} disabled={!ready || !filled} onClick={submit} />
          )}
        </div>
      </div>
      <Gauge chatId={chatId} draft={draft} />
      {prompt && (
        <PromptDialog
          prompt={prompt}
          onClose={() => setPrompt(undefined)}
          onText={(text) => {
            change((now) => ({ ...now, text }));
            if (ready) submit();
          }}
        />
      )}
    </div>
  );
}

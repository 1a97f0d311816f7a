import { ArrowUp, Paperclip, Square } from "lucide-react";
import { useLayoutEffect, useRef, useState, type KeyboardEvent } from "react";
import { call } from "../../api/bridge";
import { useAction } from "../../api/hooks";
import type { conversation } from "../../api/types";
import { act, useApp } from "../../state/app";
import { openChat } from "../../state/view";
import { IconButton } from "../../ui/Button";
import { Failure } from "../../ui/Notice";
import { useEnter } from "../../ui/useEnter";
import { Attachments, useAttaching } from "./Attachments";
import { Gauge } from "./Gauge";
import { ModelPicker } from "./ModelPicker";
import { SetupPickers } from "./SetupPickers";
import { PromptDialog, Suggestions, useSuggestions } from "./Suggestions";
import { useDraft } from "./useDraft";
import { useSetup } from "./useSetup";

export function Composer({ chatId }: { chatId: string }) {
  const running = useApp((state) => chatId in state.live);
  const { draft, change, send } = useDraft(chatId);
  const { setup } = useSetup(chatId);
  const [prompt, setPrompt] = useState<conversation.Suggestion>();
  const sending = useAction();
  const attaching = useAttaching(change);
  const enter = useEnter();
  const input = useRef<HTMLTextAreaElement>(null);

  const suggestions = useSuggestions(draft.text, setup.workspace, (picked, rest) => {
    change((now) => ({ ...now, text: picked.kind === "skill" ? `/${picked.name} ` : rest }));
    if (picked.kind === "prompt") setPrompt(picked);
    else if (picked.kind !== "skill") attaching.add([() => call("attachMention", setup.workspace, picked)]);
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
      <div className="composer" onDrop={(event) => attaching.addFiles(event.dataTransfer.files)}>
        <Suggestions {...suggestions} />
        <Attachments attachments={draft.attachments} busy={attaching.busy} change={change} />
        {/* The hidden copy gives the box its height, with no measuring on each key. */}
        <div className="growing" data-copy={draft.text.slice(0, 4000)}>
          <textarea
            ref={input}
            rows={1}
            aria-label="Message"
            aria-controls={suggestions.items.length > 0 ? "suggestions" : undefined}
            aria-activedescendant={suggestions.items.length > 0 ? `suggestion-${suggestions.at}` : undefined}
            placeholder={
              setup.model ? "Ask anything. @ adds a file, / runs a skill." : "Connect a model above, then ask anything."
            }
            value={draft.text}
            onChange={({ target: { value: text } }) => {
              change((now) => ({ ...now, text }));
              sending.clear();
            }}
            onCompositionEnd={enter.onCompositionEnd}
            onKeyDown={onKeyDown}
            onPaste={attaching.onPaste}
          />
        </div>
        <div className="composer-bar">
          <IconButton label="Attach files" icon={Paperclip} onClick={() => void act("pickFiles").then(attaching.addPaths)} />
          <SetupPickers chatId={chatId} />
          <span className="grow" />
          <ModelPicker chatId={chatId} />
          {running ? (
            <IconButton className="send" variant="primary" label="Stop" icon={Square} onClick={() => void act("stop", chatId)} />
          ) : (
            <IconButton
              className="send"
              variant="primary"
              label="Send"
              icon={ArrowUp}
              disabled={!ready || !filled}
              onClick={submit}
            />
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

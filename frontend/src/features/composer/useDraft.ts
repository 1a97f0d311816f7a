import { useCallback, useEffect, useRef, useState } from "react";
import { call } from "../../api/bridge";
import type { conversation } from "../../api/types";
import { act } from "../../state/app";

const blank: conversation.Draft = { text: "", attachments: [] };
const savePause = 250;

export interface Drafting {
  draft: conversation.Draft;
  change(update: (draft: conversation.Draft) => conversation.Draft): void;
  /** Runs work that sends the draft. The draft is cleared only if it succeeds. */
  send<T>(work: (draft: conversation.Draft) => Promise<T>): Promise<T>;
}

/** A chat's draft, saved shortly after each change and when the composer goes away. */
export function useDraft(chatId: string): Drafting {
  const [draft, setDraft] = useState(blank);
  const latest = useRef(blank);
  const timer = useRef<number>(undefined);
  const saving = useRef<Promise<unknown>>(undefined);

  const flush = useCallback(() => {
    if (timer.current === undefined) return;
    clearTimeout(timer.current);
    timer.current = undefined;
    saving.current = act("saveDraft", chatId, latest.current);
  }, [chatId]);

  const change = useCallback<Drafting["change"]>(
    (update) => {
      setDraft((latest.current = update(latest.current)));
      clearTimeout(timer.current);
      timer.current = window.setTimeout(flush, savePause);
    },
    [flush],
  );

  useEffect(() => {
    // A draft that cannot be read is no loss to announce: the chat itself says what is wrong.
    call("draft", chatId).then(
      (saved) => latest.current === blank && setDraft((latest.current = saved)),
      () => undefined,
    );
    window.addEventListener("blur", flush);
    return () => {
      window.removeEventListener("blur", flush);
      flush();
    };
  }, [chatId, flush]);

  const send: Drafting["send"] = async (work) => {
    const sent = latest.current;
    flush();
    await saving.current; // a late save would bring the sent text back
    const outcome = await work(sent);
    change((now) => ({
      text: now.text.startsWith(sent.text) ? now.text.slice(sent.text.length) : now.text,
      attachments: now.attachments.filter((each) => !sent.attachments.includes(each)),
    }));
    return outcome;
  };
  return { draft, change, send };
}

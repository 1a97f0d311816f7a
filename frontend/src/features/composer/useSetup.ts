import { useShallow } from "zustand/react/shallow";
import type { conversation } from "../../api/types";
import { act, useApp } from "../../state/app";

export interface Choosing {
  setup: conversation.Setup;
  choose(change: Partial<conversation.Setup>): void;
}

const none: string[] = [];

/** The model, folder, mode and services of a chat, or of the next new one. */
export function useSetup(chatId: string): Choosing {
  const setup = useApp(
    useShallow(({ view, setup: next, overview }): conversation.Setup => {
      const from = (chatId && view?.chat) || next;
      return {
        model: from.model || overview.model,
        workspace: from.workspace ?? "",
        mode: from.mode || "ask",
        withoutServices: from.withoutServices ?? none,
      };
    }),
  );
  const choose: Choosing["choose"] = (change) => {
    if (chatId) void act("configureChat", chatId, { ...setup, ...change });
    else useApp.setState((state) => ({ setup: { ...state.setup, ...change } }));
  };
  return { setup, choose };
}

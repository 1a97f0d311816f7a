import type { chat, conversation } from "../api/types";
import { act, useApp } from "./app";

/** Enough rows to fill a screen; the rest load when the person scrolls to them. */
const firstRows = 60;

let requests = 0;
let loading = false;
let overtaken = false;

export function openChat(chatId: string): void {
  if (chatId !== useApp.getState().chatId) useApp.setState({ chatId, view: undefined });
  useApp.setState({ section: undefined });
  void reloadView();
}

export async function reloadView(all = false): Promise<void> {
  const { chatId, view: shown } = useApp.getState();
  const request = ++requests;
  loading = chatId !== "";
  overtaken = false;
  if (!loading) return;
  const view = await act("openChat", chatId, all ? 0 : Math.max(firstRows, shown?.rows.length ?? 0) + (shown ? firstRows : 0));
  if (request !== requests) return;
  loading = false;
  useApp.setState(view ? { view } : { chatId: "", view: undefined });
  if (overtaken) void reloadView(all);
}

/** Adds a message that was just saved, or reads the chat again if it does not follow what is shown. */
export function withMessage(
  view: conversation.View | undefined,
  saved: chat.Message,
  described: chat.Chat,
): conversation.View | undefined {
  overtaken ||= loading;
  if (!view || saved.id <= view.chat.length) return view;
  if (saved.parent !== view.chat.head) {
    if (!loading) void reloadView();
    return view;
  }
  const result = saved.parts[0]?.result;
  const last = view.rows.at(-1);
  const rows =
    result && last
      ? [...view.rows.slice(0, -1), { ...last, results: { ...last.results, [result.callId]: result } }]
      : [...view.rows, { message: saved }];
  return { ...view, chat: described, rows };
}

import { create } from "zustand";
import { call, messageOf, type Args, type Reply } from "../api/bridge";
import type { chat, Commands, conversation, host } from "../api/types";
import type { Live } from "./live";

export type Section = "models" | "services" | "permissions" | "skills" | "usage" | "general";

export interface Toast {
  id: number;
  text: string;
  failed?: boolean;
  action?: { label: string; run(): void };
}

export const chatsPage = 200;

interface AppState {
  overview: host.Overview;
  /** The settings section on screen, if any. */
  section?: Section;
  /** The chat on screen; empty for a new one. */
  chatId: string;
  view?: conversation.View;
  /** What a new chat will start with. */
  setup: conversation.Setup;
  chats: chat.Chat[];
  chatsShown: number;
  live: Record<string, Live>;
  /** Counters that rise when Go says to read something again. */
  changes: { services: number; config: number; grants: number; turns: number };
  toasts: Toast[];
  /** Why the chat's last turn ended, when that could not be saved in the chat. */
  unsaved: Record<string, string>;
}

export const useApp = create<AppState>(() => ({
  overview: undefined as unknown as host.Overview, // start() fills it in before the first render
  chatId: "",
  setup: { model: "", workspace: "", mode: "ask", withoutServices: [] },
  chats: [],
  chatsShown: chatsPage,
  live: {},
  changes: { services: 0, config: 0, grants: 0, turns: 0 },
  toasts: [],
  unsaved: {},
}));

let toastCount = 0;

export function toast(shown: Omit<Toast, "id">): void {
  const id = ++toastCount;
  useApp.setState(({ toasts }) => ({ toasts: [...toasts.slice(-2), { ...shown, id }] }));
  setTimeout(() => dismiss(id), shown.failed || shown.action ? 12_000 : 3500);
}

export function dismiss(id: number): void {
  useApp.setState(({ toasts }) => ({ toasts: toasts.filter((each) => each.id !== id) }));
}

/** Calls Go, and shows a failure as a toast. */
export async function act<Name extends keyof Commands>(name: Name, ...args: Args<Name>): Promise<Reply<Name> | undefined> {
  try {
    return await call(name, ...args);
  } catch (error) {
    toast({ text: messageOf(error), failed: true });
    return undefined;
  }
}

export function openSettings(section: Section | undefined): void {
  useApp.setState({ section });
}

export async function reloadChats(): Promise<void> {
  const chats = await act("listChats", useApp.getState().chatsShown);
  if (chats) useApp.setState({ chats });
}

/** Shows a chat's newest description in the sidebar. */
export function withChat(chats: chat.Chat[], changed: chat.Chat): chat.Chat[] {
  const others = chats.filter((each) => each.id !== changed.id);
  if (changed.deleted) return others;
  return [...others, changed].sort((a, b) => Number(b.pinned ?? false) - Number(a.pinned ?? false) || b.updated - a.updated);
}

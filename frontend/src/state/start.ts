import { call, onEvents } from "../api/bridge";
import type { events } from "../api/types";
import { act, reloadChats, useApp, withChat } from "./app";
import { advance } from "./live";
import { reloadView, withMessage } from "./view";

/** Takes Go's snapshot, then follows its events. */
export async function start(): Promise<void> {
  let seen = Infinity;
  const early: events.Event[] = [];
  const follow = (batch: events.Event[]) => {
    if (seen === Infinity) early.push(...batch);
    else batch.filter((event) => event.seq > seen).forEach(apply);
  };
  onEvents(follow);
  const [snapshot, overview] = await Promise.all([call("snapshot"), call("overview")]);
  useApp.setState({ overview });
  snapshot.events.forEach(apply);
  seen = snapshot.seq;
  follow(early);
  void reloadChats();
}

function bump(kind: "services" | "config" | "grants" | "turns"): void {
  useApp.setState(({ changes }) => ({ changes: { ...changes, [kind]: changes[kind] + 1 } }));
}

function apply(event: events.Event): void {
  const { chatId: shownId, view, chats } = useApp.getState();
  const { chatId = "", chat, message } = event;
  if (chat) useApp.setState({ chats: withChat(chats, chat) });
  if (chatId) applyLive(chatId, event);
  switch (event.type) {
    case "message":
      if (chatId === shownId && message && chat) useApp.setState({ view: withMessage(view, message, chat) });
      break;
    case "started":
    case "chats":
      if (!chat) void reloadChats();
      if (view && chat?.id === shownId && chat.head === view.chat.head) useApp.setState({ view: { ...view, chat } });
      else if (!chat || (chat.id === shownId && chat.length === view?.chat.length)) void reloadView();
      break;
    case "done":
      if (chatId === shownId) void reloadView();
      bump("turns");
      break;
    case "config":
      void act("overview").then((overview) => overview && useApp.setState({ overview }));
      bump("config");
      bump("services");
      break;
    case "services":
    case "grants":
      bump(event.type);
      break;
  }
}

function applyLive(chatId: string, event: events.Event): void {
  useApp.setState(({ live: { [chatId]: before, ...others }, unsaved }) => {
    const after = advance(before, event);
    const settles = event.type === "started" || event.type === "done" || event.type === "message";
    return {
      live: after ? { ...others, [chatId]: after } : others,
      unsaved: settles ? { ...unsaved, [chatId]: event.error ?? "" } : unsaved,
    };
  });
}

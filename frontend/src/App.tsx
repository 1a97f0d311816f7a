import { useEffect, useLayoutEffect } from "react";
import { onMenu } from "./api/bridge";
import { ChatPage } from "./features/chat/ChatPage";
import { Sidebar } from "./features/sidebar/Sidebar";
import { act, openSettings, useApp } from "./state/app";
import { openChat } from "./state/view";
import { Button } from "./ui/Button";
import { deferred } from "./ui/deferred";
import { Notice } from "./ui/Notice";
import { Toasts } from "./ui/Toasts";

const SettingsPage = deferred(() => import("./features/settings/SettingsPage"));

function step(by: number): void {
  const { chats, chatId } = useApp.getState();
  const next = chats[chats.findIndex((chat) => chat.id === chatId) + by];
  if (next) openChat(next.id);
}

const actions: Record<string, (() => void) | undefined> = {
  new: () => openChat(""),
  search: () => document.getElementById("search")?.focus(),
  settings: () => openSettings("models"),
  services: () => openSettings("services"),
  stop: () => void act("stop", useApp.getState().chatId),
  previous: () => step(-1),
  next: () => step(1),
};

const shortcuts: Record<string, string | undefined> = {
  n: "new",
  k: "search",
  ",": "settings",
  ".": "stop",
  "[": "previous",
  "]": "next",
};

function useShortcuts(): void {
  useEffect(() => {
    const onKey = (event: KeyboardEvent) => {
      const action = (event.metaKey || event.ctrlKey) && !event.altKey && actions[shortcuts[event.key] ?? ""];
      if (!action) return;
      event.preventDefault();
      action();
    };
    // A dropped file or link must never navigate the window.
    const stay = (event: DragEvent) => event.preventDefault();
    const listening = new AbortController();
    window.addEventListener("keydown", onKey, listening);
    window.addEventListener("dragover", stay, listening);
    window.addEventListener("drop", stay, listening);
    const stopMenu = onMenu((action) => actions[action]?.());
    return () => {
      listening.abort();
      stopMenu();
    };
  }, []);
}

function useTheme(): void {
  const theme = useApp((state) => state.overview.general.theme);
  useLayoutEffect(() => {
    const system = matchMedia("(prefers-color-scheme: dark)");
    const apply = () => {
      document.documentElement.dataset.theme = theme === "system" ? (system.matches ? "dark" : "light") : theme;
    };
    apply();
    system.addEventListener("change", apply);
    return () => system.removeEventListener("change", apply);
  }, [theme]);
}

export function App() {
  const section = useApp((state) => state.section);
  const problem = useApp((state) => state.overview.problem);
  useShortcuts();
  // Services start only once the window is drawn, so that ten of them do not slow it.
  useEffect(() => {
    requestAnimationFrame(() =>
      setTimeout(() => {
        performance.mark("usable");
        void act("keepRunning");
      }),
    );
  }, []);
  useTheme();
  return (
    <div className="app">
      <Sidebar />
      <main>
        {problem && (
          <div className="banner">
            <Notice
              tone="danger"
              actions={
                <Button onClick={() => void act("openFolder", useApp.getState().overview.configDir)}>Open the folder</Button>
              }
            >
              {problem}
            </Notice>
          </div>
        )}
        {section ? <SettingsPage section={section} /> : <ChatPage />}
      </main>
      <Toasts />
    </div>
  );
}

import { useApp } from "../../state/app";
import { deferred } from "../../ui/deferred";
import { Composer } from "../composer/Composer";
import { Welcome } from "./Welcome";

// The window opens on a new chat, which needs no Markdown and no list.
const MessageList = deferred(
  () => import("./MessageList"),
  () => <div className="messages-frame" />,
);

export function ChatPage() {
  const chatId = useApp((state) => state.chatId);
  const title = useApp((state) => state.view?.chat.title);
  return (
    <div className={chatId ? "chat-page" : "chat-page new"}>
      {chatId ? (
        <>
          <header className="chat-head">
            <h1 className="clip">{title ?? "Opening…"}</h1>
          </header>
          <MessageList key={`list ${chatId}`} chatId={chatId} />
        </>
      ) : (
        <Welcome />
      )}
      <Composer key={chatId} chatId={chatId} />
    </div>
  );
}

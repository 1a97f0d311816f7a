import { useApp } from "../../state/app";
import { Composer } from "../composer/Composer";
import { MessageList } from "./MessageList";
import { Welcome } from "./Welcome";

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

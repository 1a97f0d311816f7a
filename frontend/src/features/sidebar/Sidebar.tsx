import { Search, Settings, SquarePen } from "lucide-react";
import { Fragment, useState } from "react";
import logo from "../../../../build/icons/tokeny.svg";
import { useQuery } from "../../api/hooks";
import type { chat } from "../../api/types";
import { chatsPage, openSettings, reloadChats, useApp } from "../../state/app";
import { openChat } from "../../state/view";
import { Button } from "../../ui/Button";
import { SearchInput } from "../../ui/Fields";
import { modifierKey } from "../../ui/format";
import { ChatItem } from "./ChatItem";

function groupOf(described: chat.Chat): string {
  if (described.pinned) return "Pinned";
  const days = Math.ceil((new Date().setHours(0, 0, 0, 0) - described.updated) / 86_400_000);
  return days <= 0 ? "Today" : days === 1 ? "Yesterday" : days < 7 ? "This week" : "Earlier";
}

function Chats() {
  const chats = useApp((state) => state.chats);
  const shown = useApp((state) => state.chatsShown);
  const groups = chats.map(groupOf);
  const showMore = () => {
    useApp.setState({ chatsShown: shown + chatsPage });
    void reloadChats();
  };
  if (chats.length === 0) return <p className="side-hint">Your chats will appear here.</p>;
  return (
    <>
      {chats.map((each, i) => (
        <Fragment key={each.id}>
          {groups[i] !== groups[i - 1] && <h2 className="side-heading">{groups[i]}</h2>}
          <ChatItem chat={each} />
        </Fragment>
      ))}
      {chats.length >= shown && (
        <Button variant="quiet" onClick={showMore}>
          Show older chats
        </Button>
      )}
    </>
  );
}

function Matches({ query }: { query: string }) {
  const chats = useApp((state) => state.chats);
  const { data: matches, error } = useQuery("searchChats", [query], { delay: 80, refresh: chats });
  if (error) return <p className="side-hint">{error}</p>;
  if (matches?.length === 0) return <p className="side-hint">No chat has all of these words. Try fewer.</p>;
  return matches?.map((match) => <ChatItem key={match.chat.id} chat={match.chat} snippet={match.snippet} />);
}

export function Sidebar() {
  const [query, setQuery] = useState("");
  const inSettings = useApp((state) => state.section !== undefined);
  return (
    <nav className="sidebar" aria-label="Chats">
      <div className="brand">
        <img src={logo} alt="" /> Tokeny
      </div>
      <button type="button" className="side-item" onClick={() => openChat("")}>
        <SquarePen aria-hidden /> <span className="grow">New chat</span> <kbd aria-hidden>{modifierKey}N</kbd>
      </button>
      <label className="side-item side-search">
        <Search aria-hidden />
        <SearchInput
          id="search"

          label="Search chats"
          placeholder="Search"

          value={query}
          onValue={setQuery}
          onKeyDown={(event) => event.key === "Escape" && setQuery("")}
        />
        {!query && <kbd aria-hidden>{modifierKey}K</kbd>}
      </label>
      <div className="side-list">{query.trim() ? <Matches query={query} /> : <Chats />}</div>
      <button
        type="button"
        className="side-item"
        aria-current={inSettings ? "page" : undefined}
        onClick={() => openSettings("models")}
      >
        <Settings aria-hidden /> Settings
      </button>
    </nav>
  );
}

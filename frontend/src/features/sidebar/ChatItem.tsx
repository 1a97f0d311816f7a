import { Ellipsis, FileDown, Pencil, Pin, PinOff, Trash2 } from "lucide-react";
import { memo, useState } from "react";
import { call } from "../../api/bridge";
import { useAction } from "../../api/hooks";
import type { chat } from "../../api/types";
import { act, toast, useApp } from "../../state/app";
import { openChat } from "../../state/view";
import { Button, IconButton, Spinner } from "../../ui/Button";
import { Dialog } from "../../ui/Dialog";
import { TextField } from "../../ui/Fields";
import { Menu, MenuItem } from "../../ui/Menu";
import { Failure } from "../../ui/Notice";

async function remove({ id, title }: chat.Chat): Promise<void> {
  if ((await act("deleteChat", id)) === undefined) return;
  if (useApp.getState().chatId === id) openChat("");
  toast({ text: `Deleted “${title}”.`, action: { label: "Undo", run: () => void act("restoreChat", id) } });
}

async function save(id: string, format: string): Promise<void> {
  const path = await act("exportChat", id, format);
  if (path) toast({ text: `Saved to ${path}` });
}

function Rename({ chat: { id, title }, onClose }: { chat: chat.Chat; onClose(): void }) {
  const [text, setText] = useState(title);
  const action = useAction();
  return (
    <Dialog
      title="Rename chat"
      onClose={onClose}
      onSubmit={() => action.run(() => call("renameChat", id, text).then(onClose))}
      footer={
        <Button type="submit" variant="primary">
          Rename
        </Button>
      }
    >
      <TextField label="Title" value={text} onValue={setText} data-first onFocus={(event) => event.target.select()} />
      <Failure error={action.error} />
    </Dialog>
  );
}

export const ChatItem = memo(function ChatItem({ chat, snippet }: { chat: chat.Chat; snippet?: string }) {
  const current = useApp((state) => state.chatId === chat.id && !state.section);
  const waiting = useApp((state) => state.live[chat.id]?.requests.length);
  const [renaming, setRenaming] = useState(false);
  // A menu is costly to mount, and there are hundreds of rows.
  const [near, setNear] = useState(false);
  return (
    <div className="chat-item" onPointerEnter={() => setNear(true)} onFocus={() => setNear(true)}>
      <button type="button" className="side-item" aria-current={current ? "page" : undefined} onClick={() => openChat(chat.id)}>
        <span className="grow">
          <span className="clip">{chat.title}</span>
          {snippet && <small>{snippet}</small>}
        </span>
        {waiting ? <span className="dot warning" role="img" aria-label="Waiting for you" /> : waiting === 0 && <Spinner />}
      </button>
      {near && (
        <Menu align="start" trigger={<IconButton label={`Options for ${chat.title}`} icon={Ellipsis} />}>
          <MenuItem icon={Pencil} onSelect={() => setRenaming(true)}>
            Rename
          </MenuItem>
          <MenuItem icon={chat.pinned ? PinOff : Pin} onSelect={() => void act("pinChat", chat.id, !chat.pinned)}>
            {chat.pinned ? "Unpin" : "Pin"}
          </MenuItem>
          <MenuItem icon={FileDown} onSelect={() => void save(chat.id, "markdown")}>
            Export as Markdown
          </MenuItem>
          <MenuItem icon={FileDown} onSelect={() => void save(chat.id, "json")}>
            Export as JSON
          </MenuItem>
          <MenuItem icon={Trash2} danger onSelect={() => void remove(chat)}>
            Delete
          </MenuItem>
        </Menu>
      )}
      {renaming && <Rename chat={chat} onClose={() => setRenaming(false)} />}
    </div>
  );
});

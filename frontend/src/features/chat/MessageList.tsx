import { useVirtualizer } from "@tanstack/react-virtual";
import { ArrowDown } from "lucide-react";
import { useEffect, useLayoutEffect, useRef, useState } from "react";
import { useApp } from "../../state/app";
import { reloadView } from "../../state/view";
import { IconButton } from "../../ui/Button";
import { LiveReply } from "./LiveReply";
import { MessageRow } from "./MessageRow";

const rowEstimate = 96;
const nearEnd = 48;

export function MessageList({ chatId }: { chatId: string }) {
  const view = useApp((state) => state.view);
  const running = useApp((state) => chatId in state.live);
  const scroller = useRef<HTMLDivElement>(null);
  const content = useRef<HTMLDivElement>(null);
  // The list follows its end until the person scrolls up.
  const following = useRef(true);
  const lastTop = useRef(0);
  const [away, setAway] = useState(false);
  const earlier = view?.earlier ?? 0;
  const count = earlier + (view?.rows.length ?? 0);
  const virtualizer = useVirtualizer({ count, getScrollElement: () => scroller.current, estimateSize: () => rowEstimate, overscan: 4, useFlushSync: false });
  const items = virtualizer.getVirtualItems();

  const follow = (wanted: boolean) => {
    following.current = wanted;
    setAway(!wanted);
    if (wanted) scroller.current?.scrollTo({ top: scroller.current.scrollHeight });
  };
  const onScroll = () => {
    const element = scroller.current;
    if (!element) return;
    const atEnd = element.scrollHeight - element.scrollTop - element.clientHeight < nearEnd;
    // Rows that turn out shorter than estimated also move the position up, but leave it at the end.
    if (atEnd || element.scrollTop < lastTop.current - nearEnd / 4) {
      following.current = atEnd;
      setAway(!atEnd);
    }
    lastTop.current = element.scrollTop;
  };
  useLayoutEffect(() => {
    const element = scroller.current;
    const observer = new ResizeObserver(() => {
      if (!following.current || !element) return;
      element.scrollTop = element.scrollHeight;
      lastTop.current = element.scrollTop;
    });
    if (element && content.current) [element, content.current].forEach((each) => observer.observe(each));
    return () => observer.disconnect();
  }, []);
  useEffect(() => {
    if (running) follow(true);
  }, [running]);
  const needsEarlier = away && earlier > 0 && (items[0]?.index ?? count) < earlier + 20;
  useEffect(() => {
    if (needsEarlier) void reloadView(true);
  }, [needsEarlier]);

  return (
    <div className="messages-frame">
      <div ref={scroller} className="messages" role="region" aria-label="Messages" tabIndex={0} onScroll={onScroll} onClickCapture={() => !running && (following.current = false)}>
        <div ref={content} className="column">
          <div style={{ height: virtualizer.getTotalSize() }}>
            <div style={{ position: "relative", top: items[0]?.start ?? 0 }}>
              {items.map(({ index, key }) => {
                const row = view?.rows[index - earlier];
                const next = view?.rows[index - earlier + 1];
                return (
                  <div key={key} data-index={index} ref={row && virtualizer.measureElement} className="message-slot" style={row ? undefined : { height: rowEstimate }}>
                    {row && <MessageRow key={row.message.id} chatId={chatId} row={row} last={!next} running={running} />}
                  </div>
                );
              })}
            </div>
          </div>
          <LiveReply chatId={chatId} />
        </div>
      </div>
      {away && <IconButton className="to-end" label="Go to the newest message" icon={ArrowDown} onClick={() => follow(true)} />}
    </div>
  );
}

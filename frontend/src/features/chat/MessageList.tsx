import { useVirtualizer } from "@tanstack/react-virtual";
import { ArrowDown } from "lucide-react";
import { useEffect } from "react";
import { useApp } from "../../state/app";
import { reloadView } from "../../state/view";
import { IconButton } from "../../ui/Button";
import { LiveReply } from "./LiveReply";
import { MessageRow } from "./MessageRow";
import { useFollow } from "./useFollow";

const rowEstimate = 96;

export default function MessageList({ chatId }: { chatId: string }) {
  const view = useApp((state) => state.view);
  const running = useApp((state) => chatId in state.live);
  const { scroller, content, following, away, toEnd, handlers } = useFollow();
  const earlier = view?.earlier ?? 0;
  const count = earlier + (view?.rows.length ?? 0);
  const virtualizer = useVirtualizer({
    count,
    getScrollElement: () => scroller.current,
    estimateSize: () => rowEstimate,
    overscan: 4,
    useFlushSync: false,
  });
  // Rows above the screen that are measured late must not move what is being read.
  virtualizer.shouldAdjustScrollPositionOnItemSizeChange = (item) =>
    !following.current && item.end <= (scroller.current?.scrollTop ?? 0);
  const items = virtualizer.getVirtualItems();

  useEffect(() => {
    if (running) toEnd();
  }, [running, toEnd]);
  const needsEarlier = away && earlier > 0 && (items[0]?.index ?? count) < earlier + 20;
  useEffect(() => {
    if (needsEarlier) void reloadView(true);
  }, [needsEarlier]);
  // A card that is opened grows downwards, and must not be scrolled out from under the pointer.
  const holdStill = () => {
    following.current &&= running;
  };

  return (
    <div className="messages-frame">
      <div
        ref={scroller}
        className="messages"
        role="region"
        aria-label="Messages"
        tabIndex={0}
        {...handlers}
        onClickCapture={holdStill}
      >
        <div ref={content} className="column">
          <div style={{ height: virtualizer.getTotalSize() }}>
            <div style={{ position: "relative", top: items[0]?.start ?? 0 }}>
              {items.map(({ index, key }) => {
                const row = view?.rows[index - earlier];
                const next = view?.rows[index - earlier + 1];
                return (
                  <div
                    key={key}
                    data-index={index}
                    ref={row && virtualizer.measureElement}
                    className="message-slot"
                    style={row ? undefined : { height: rowEstimate }}
                  >
                    {row && <MessageRow key={row.message.id} chatId={chatId} row={row} last={!next} running={running} />}
                  </div>
                );
              })}
            </div>
          </div>
          <LiveReply chatId={chatId} />
        </div>
      </div>
      {away && <IconButton className="to-end" label="Go to the newest message" icon={ArrowDown} onClick={toEnd} />}
    </div>
  );
}

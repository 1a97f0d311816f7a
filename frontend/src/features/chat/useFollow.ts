import { useCallback, useLayoutEffect, useRef, useState, type DOMAttributes, type RefObject } from "react";

const nearEnd = 48;

interface Follow {
  scroller: RefObject<HTMLDivElement | null>;
  content: RefObject<HTMLDivElement | null>;
  following: RefObject<boolean>;
  /** The person has scrolled away from the end. */
  away: boolean;
  toEnd(): void;
  handlers: DOMAttributes<HTMLDivElement>;
}

/** Keeps a growing list at its end until the person scrolls up. */
export function useFollow(): Follow {
  const scroller = useRef<HTMLDivElement>(null);
  const content = useRef<HTMLDivElement>(null);
  const following = useRef(true);
  const last = useRef({ top: 0, height: 0 });
  const [away, setAway] = useState(false);

  const stick = useCallback(() => {
    const element = scroller.current;
    if (!following.current || !element) return;
    element.scrollTop = element.scrollHeight;
    last.current = { top: element.scrollTop, height: element.scrollHeight };
  }, []);
  const toEnd = useCallback(() => {
    following.current = true;
    setAway(false);
    stick();
  }, [stick]);
  useLayoutEffect(() => {
    const observer = new ResizeObserver(stick);
    for (const element of [scroller.current, content.current]) if (element) observer.observe(element);
    return () => observer.disconnect();
  }, [stick]);

  const handlers: Follow["handlers"] = {
    onWheel: ({ deltaY, currentTarget }) => {
      if (deltaY < 0 && currentTarget.scrollTop > 0) following.current = false;
    },
    onScroll: ({ currentTarget: { scrollTop: top, scrollHeight: height, clientHeight } }) => {
      const atEnd = height - top - clientHeight < nearEnd;
      // Rows that turn out shorter than estimated also move the position up, but they change the height.
      const movedUp = top < last.current.top && height === last.current.height;
      if (atEnd ? top > last.current.top : movedUp) following.current = atEnd;
      last.current = { top, height };
      setAway(!following.current && !atEnd);
      if (!atEnd) stick();
    },
  };
  return { scroller, content, following, away, toEnd, handlers };
}

import { useRef, type KeyboardEvent } from "react";

const imeKey = 229;
const sameKeystroke = 100; // milliseconds

interface Enter {
  onCompositionEnd(event: { timeStamp: number }): void;
  /** Whether a key press belongs to an input method, and is not the person's own Enter. */
  isComposing(event: KeyboardEvent): boolean;
}

/**
 * WebKit ends a composition before the keydown that confirmed it, and marks that keydown only with code 229.
 * Some input methods give every Enter that code, so only the first one after a composition is swallowed.
 */
export function useEnter(): Enter {
  const endedAt = useRef(-Infinity);
  return {
    onCompositionEnd: (event) => {
      endedAt.current = event.timeStamp;
    },
    isComposing: (event) => {
      const confirms = event.keyCode === imeKey && event.timeStamp - endedAt.current < sameKeystroke;
      endedAt.current = -Infinity;
      return confirms || event.nativeEvent.isComposing;
    },
  };
}

import katex from "katex";
import "katex/dist/katex.min.css";
import { useLayoutEffect, useRef } from "react";

export default function Maths({ tex, display }: { tex: string; display: boolean }) {
  const element = useRef<HTMLSpanElement>(null);
  useLayoutEffect(() => {
    const target = element.current;
    if (!target) return;
    try {
      // Without trust, KaTeX makes no link, image or attribute of the author's choosing.
      katex.render(tex, target, { displayMode: display, trust: false, strict: false, maxSize: 20, errorColor: "currentColor" });
    } catch {
      target.textContent = tex;
    }
  }, [tex, display]);
  return <span ref={element} className={display ? "maths display" : "maths"} />;
}

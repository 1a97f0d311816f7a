import type { RootContent } from "hast";
import { common, createLowlight } from "lowlight";
import { useDeferredValue, useMemo, type ReactNode } from "react";

const lowlight = createLowlight(common);

function render(nodes: RootContent[]): ReactNode {
  return nodes.map((node, i) => {
    if (node.type === "text") return node.value;
    if (node.type !== "element") return null;
    return (
      <span key={i} className={[node.properties.className].flat().join(" ")}>
        {render(node.children)}
      </span>
    );
  });
}

export default function Highlighted({ text, language }: { text: string; language: string }) {
  // While code streams in, only its settled part is coloured, in steps, so that typing stays smooth.
  const settled = useDeferredValue(text);
  const coloured = useMemo(
    () => (lowlight.registered(language) ? render(lowlight.highlight(language, settled).children) : settled),
    [settled, language],
  );
  return text.startsWith(settled) ? [coloured, text.slice(settled.length)] : text;
}

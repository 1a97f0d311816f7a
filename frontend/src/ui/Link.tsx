import type { ReactNode } from "react";
import { act } from "../state/app";

/** Opens in the system's browser, once Go has checked the address. It has no href, so nothing can navigate the window. */
export function Link({ url, children, className }: { url: string; children: ReactNode; className?: string }) {
  const open = () => void act("openLink", url);
  return (
    <a
      role="link"
      tabIndex={0}
      title={url}
      className={className}
      onClick={open}
      onKeyDown={(event) => event.key === "Enter" && open()}
    >
      {children}
    </a>
  );
}

export function hostOf(url: string): string {
  return /^\w+:\/\/(?:[^/?#@\\]*@)*(?:www\.)?([^/?#\\]+)/.exec(url)?.[1] ?? url;
}

import { CircleAlert, CircleCheck, Info, TriangleAlert, type LucideIcon } from "lucide-react";
import type { ReactNode } from "react";
import { CopyButton, Spinner } from "./Button";

export type Tone = "neutral" | "good" | "warning" | "danger";

const icons: Record<Tone, LucideIcon> = { neutral: Info, good: CircleCheck, warning: TriangleAlert, danger: CircleAlert };

export function Notice({ tone = "neutral", children, actions }: { tone?: Tone; children: ReactNode; actions?: ReactNode }) {
  const Icon = icons[tone];
  return (
    <div className={`notice ${tone}`} role={tone === "danger" ? "alert" : "status"}>
      <Icon aria-hidden />
      <div className="notice-text">{children}</div>
      {actions && <div className="row">{actions}</div>}
    </div>
  );
}

export function Failure({ error }: { error?: string }) {
  return error ? <Notice tone="danger">{error}</Notice> : null;
}

export function Badge({ tone = "neutral", children, title }: { tone?: Tone; children: ReactNode; title?: string }) {
  return (
    <span className={`badge ${tone}`} title={title}>
      {children}
    </span>
  );
}

export function Empty({
  icon: Icon,
  title,
  children,
  action,
}: {
  icon: LucideIcon;
  title: string;
  children: ReactNode;
  action?: ReactNode;
}) {
  return (
    <div className="empty">
      <Icon aria-hidden />
      <strong>{title}</strong>
      <p>{children}</p>
      {action}
    </div>
  );
}

export function Loading({ children }: { children: ReactNode }) {
  return (
    <p className="loading" role="status">
      <Spinner /> {children}
    </p>
  );
}

/** A command to paste into a terminal. */
export function CommandLine({ text }: { text: string }) {
  return (
    <div className="command-line">
      <code>{text}</code>
      <CopyButton text={text} />
    </div>
  );
}

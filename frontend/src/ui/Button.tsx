import { Check, Copy, LoaderCircle, type LucideIcon } from "lucide-react";
import { useState, type ComponentProps } from "react";
import { act } from "../state/app";

interface ButtonProps extends ComponentProps<"button"> {
  variant?: "primary" | "quiet" | "danger";
  icon?: LucideIcon;
  busy?: boolean;
}

export function Button({ variant, icon: Icon, busy, children, className = "", disabled, ...rest }: ButtonProps) {
  return (
    <button type="button" className={`button ${variant ?? ""} ${className}`} disabled={disabled || busy} {...rest}>
      {busy ? <Spinner /> : Icon && <Icon aria-hidden />}
      {children}
    </button>
  );
}

export function IconButton({ label, className = "", ...rest }: ButtonProps & { label: string; icon: LucideIcon }) {
  return <Button variant="quiet" className={`icon ${className}`} aria-label={label} title={label} {...rest} />;
}

export function CopyButton({ text, label = "Copy" }: { text: string; label?: string }) {
  const [copied, setCopied] = useState(false);
  const copy = async () => {
    if ((await act("copy", text)) === undefined) return;
    setCopied(true);
    setTimeout(() => setCopied(false), 1500);
  };
  return <IconButton label={copied ? "Copied" : label} icon={copied ? Check : Copy} onClick={() => void copy()} />;
}

export function Spinner() {
  return <LoaderCircle className="spinner" aria-hidden />;
}

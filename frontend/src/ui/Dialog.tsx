import { X } from "lucide-react";
import { useEffect, useId, useRef, type ReactNode } from "react";
import { Button, IconButton } from "./Button";

interface DialogProps {
  title: string;
  children: ReactNode;
  footer?: ReactNode;
  wide?: boolean;
  onClose(): void;
  onSubmit?(): void;
}

/** Open for as long as it is rendered. The browser's own dialog traps the focus and restores it. */
export function Dialog({ title, children, footer, wide, onClose, onSubmit }: DialogProps) {
  const dialog = useRef<HTMLDialogElement>(null);
  const titleId = useId();
  useEffect(() => {
    const element = dialog.current;
    element?.showModal();
    // Without this the focus would land on the Close button.
    const find = (selector: string) => element?.querySelector<HTMLElement>(selector);
    (find("[data-first]") ?? find(".dialog-body :is(input, select, textarea):enabled") ?? find(".dialog-body"))?.focus();
    return () => element?.close();
  }, []);
  return (
    <dialog ref={dialog} className={wide ? "wide" : ""} aria-labelledby={titleId} onCancel={onClose}>
      <form
        onSubmit={(event) => {
          event.preventDefault();
          event.stopPropagation();
          onSubmit?.();
        }}
      >
        <div className="dialog-head">
          <h2 id={titleId}>{title}</h2>
          <IconButton label="Close" icon={X} onClick={onClose} />
        </div>
        <div className="dialog-body stack" tabIndex={-1}>
          {children}
        </div>
        {footer && <div className="dialog-foot">{footer}</div>}
      </form>
    </dialog>
  );
}

export function Confirm({
  title,
  action,
  children,
  onConfirm,
  onClose,
}: Pick<DialogProps, "title" | "children" | "onClose"> & { action: string; onConfirm(): void }) {
  const confirm = () => {
    onConfirm();
    onClose();
  };
  return (
    <Dialog
      title={title}
      onClose={onClose}
      footer={
        <>
          <Button data-first onClick={onClose}>
            Cancel
          </Button>
          <Button variant="danger" onClick={confirm}>
            {action}
          </Button>
        </>
      }
    >
      {children}
    </Dialog>
  );
}

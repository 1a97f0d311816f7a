import { X } from "lucide-react";
import { dismiss, useApp } from "../state/app";
import { Button, IconButton } from "./Button";

export function Toasts() {
  const toasts = useApp((state) => state.toasts);
  return (
    <div className="toasts" role="status">
      {toasts.map(({ id, text, failed, action }) => (
        <div key={id} className={failed ? "toast failed" : "toast"}>
          <span>{text}</span>
          {action && (
            <Button
              onClick={() => {
                dismiss(id);
                action.run();
              }}
            >
              {action.label}
            </Button>
          )}
          <IconButton label="Dismiss" icon={X} onClick={() => dismiss(id)} />
        </div>
      ))}
    </div>
  );
}

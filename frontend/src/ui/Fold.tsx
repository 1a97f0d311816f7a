import { ChevronRight } from "lucide-react";
import { useState, type ReactNode } from "react";

/** A quiet line that opens. What it holds is not rendered until then. */
export function Fold({ label, children }: { label: ReactNode; children: ReactNode }) {
  const [open, setOpen] = useState(false);
  return (
    <div className="fold">
      <button type="button" aria-expanded={open} onClick={() => setOpen(!open)}>
        <ChevronRight className="chevron" aria-hidden /> {label}
      </button>
      {open && <div className="fold-body">{children}</div>}
    </div>
  );
}

import { FilePen, Undo2 } from "lucide-react";
import { useState } from "react";
import { create } from "zustand";
import type { conversation } from "../../api/types";
import { act, toast } from "../../state/app";
import { reloadView } from "../../state/view";
import { Button } from "../../ui/Button";
import { Confirm } from "../../ui/Dialog";
import { plural } from "../../ui/format";

// Kept outside the bar, which moves to another row as soon as part of a turn is undone.
const useConflicts = create<Record<string, string[] | undefined>>(() => ({}));

export function UndoBar({
  chatId,
  undo: { messageId, changes },
  disabled,
}: {
  chatId: string;
  undo: conversation.Undoable;
  disabled: boolean;
}) {
  const key = `${chatId}/${messageId}`;
  const conflicts = useConflicts((state) => state[key]);
  const [busy, setBusy] = useState(false);
  const undo = async (force: boolean) => {
    setBusy(true);
    const undone = await act("undo", chatId, messageId, force);
    setBusy(false);
    if (undone?.reverted.length) toast({ text: `Reverted ${plural(undone.reverted.length, "file")}.` });
    useConflicts.setState({ [key]: undone?.conflicts.length ? undone.conflicts : undefined });
    await reloadView();
  };
  return (
    <div className="undo">
      <FilePen aria-hidden />
      <div className="grow">
        <span className="clip">
          Changed {plural(changes.length, "file")}: {changes.map((change) => change.path).join(", ")}
        </span>
        <p className="help">Undo does not cover what shell commands did.</p>
      </div>
      <Button icon={Undo2} disabled={disabled} busy={busy} onClick={() => void undo(false)}>
        Undo
      </Button>
      {conflicts && (
        <Confirm
          title="These files have changed since"
          action="Overwrite the later changes"
          onConfirm={() => void undo(true)}
          onClose={() => useConflicts.setState({ [key]: undefined })}
        >
          <p>They were left as they are. Undoing them would lose what was done to them after this turn.</p>
          <pre className="box">{conflicts.join("\n")}</pre>
        </Confirm>
      )}
    </div>
  );
}

import { FileText, ImageIcon, X } from "lucide-react";
import { useCallback, useEffect, type ClipboardEvent } from "react";
import { call, messageOf, onFileDrop } from "../../api/bridge";
import { useAction, type Action } from "../../api/hooks";
import type { conversation } from "../../api/types";
import { act } from "../../state/app";
import { IconButton, Spinner } from "../../ui/Button";
import { compact } from "../../ui/format";
import type { Drafting } from "./useDraft";

const largestAttachment = 50 << 20;

type Job = () => Promise<conversation.Attachment>;

interface Attaching extends Action {
  add(jobs: Job[]): void;
  addPaths(paths?: string[]): void;
  addFiles(files: FileList): void;
  onPaste(event: ClipboardEvent): void;
}

/** Go refuses a file past its limit, and one byte more is enough for it to say so. */
function attachFile(file: File): Promise<conversation.Attachment> {
  return new Promise((resolve, reject) => {
    const reader = new FileReader();
    reader.onerror = () => reject(new Error(`${file.name} cannot be read.`));
    reader.onload = () => resolve(call("attach", file.name, String(reader.result).split(",")[1] ?? ""));
    reader.readAsDataURL(file.slice(0, largestAttachment + 1));
  });
}

/** Adds files to a draft. One that fails does not stop the others. */
export function useAttaching(change: Drafting["change"]): Attaching {
  const action = useAction();
  const { run } = action;
  const add = useCallback(
    (jobs: Job[]) =>
      run(async () => {
        const outcomes = await Promise.allSettled(
          jobs.map(async (job) => {
            const added = await job();
            change((now) => ({ ...now, attachments: [...now.attachments.filter((each) => each.uri !== added.uri), added] }));
          }),
        );
        const failures = outcomes.flatMap((outcome) => (outcome.status === "rejected" ? messageOf(outcome.reason) : []));
        if (failures.length > 0) throw new Error(failures.join("\n"));
      }),
    [run, change],
  );
  const addPaths = useCallback((paths: string[] = []) => add(paths.map((path) => () => call("attachFile", path))), [add]);
  const addFiles = (files: FileList) => add([...files].map((file) => () => attachFile(file)));
  useEffect(() => onFileDrop(addPaths), [addPaths]);

  const onPaste = (event: ClipboardEvent) => {
    const { files, types } = event.clipboardData;
    // A spreadsheet copies a picture of its cells beside their text.
    if (files.length > 0 ? types.includes("text/rtf") : event.clipboardData.getData("text/plain")) return;
    event.preventDefault();
    if (files.length > 0) return addFiles(files);
    void act("pasted").then((pasted) =>
      pasted?.image ? add([() => call("attach", "Pasted image", pasted.image)]) : addPaths(pasted?.paths),
    );
  };
  return { ...action, add, addPaths, addFiles, onPaste };
}

export function Attachments({
  attachments,
  busy,
  change,
}: {
  attachments: conversation.Attachment[];
  busy: boolean;
  change: Drafting["change"];
}) {
  if (attachments.length === 0 && !busy) return null;
  const remove = (uri: string) => change((now) => ({ ...now, attachments: now.attachments.filter((each) => each.uri !== uri) }));
  return (
    <div className="row wrap attachments">
      {attachments.map(({ uri, mime, name, tokens }) => (
        <span key={uri} className="chip">
          {mime.startsWith("image/") ? <ImageIcon aria-hidden /> : <FileText aria-hidden />}
          <span className="clip">{name}</span> <small>{compact(tokens)} tokens</small>
          <IconButton label={`Remove ${name}`} icon={X} onClick={() => remove(uri)} />
        </span>
      ))}
      {busy && <Spinner />}
    </div>
  );
}

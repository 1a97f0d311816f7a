import { useState, type ClipboardEvent, type ReactNode } from "react";
import { call } from "../../api/bridge";
import { useAction, useQuery } from "../../api/hooks";
import type { console, importer } from "../../api/types";
import { Button } from "../../ui/Button";
import { Dialog } from "../../ui/Dialog";
import { Segments, SwitchField, TextField } from "../../ui/Fields";
import { Failure, Notice } from "../../ui/Notice";
import { Fold } from "../../ui/Fold";
import { Pairs } from "./Pairs";
import { PresetDialog, Presets } from "./Presets";

const blank: console.Form = { name: "", type: "stdio", line: "", cwd: "", env: [], headers: [], roots: false, base: {} };

interface Saving {
  onClose(): void;
  onSaved(name: string): void;
}

interface FormProps extends Saving {
  original: string;
  initial: console.Form;
  onMany?(candidates: importer.Candidate[]): void;
  /** Shown while nothing has been typed. */
  children?: ReactNode;
}

function ServiceForm({ original, initial, onClose, onSaved, onMany, children }: FormProps) {
  const [form, setForm] = useState(initial);
  const [leftOut, setLeftOut] = useState<string[]>([]);
  const action = useAction();
  const edit = (change: Partial<console.Form>) => {
    setForm((now) => ({ ...now, ...change }));
    action.clear();
  };
  const paste = (event: ClipboardEvent<HTMLInputElement>) => {
    const { value, selectionStart, selectionEnd } = event.currentTarget;
    if (!onMany || (selectionEnd ?? 0) - (selectionStart ?? 0) < value.length) return; // a piece of a line stays a piece
    event.preventDefault();
    const text = event.clipboardData.getData("text");
    edit({ line: text.replace(/\s+/g, " ").trim() });
    action.run(async () => {
      const { form: filled, candidates } = await call("paste", text);
      if (candidates.length > 1 || candidates[0]?.problem) return onMany(candidates);
      setLeftOut(candidates[0]?.unsupported ?? []);
      setForm((now) => ({
        ...filled,
        name: now.name || filled.name,
        type: filled.type || (now.type === "stdio" ? "" : now.type),
      }));
    });
  };
  const isCommand = form.type === "stdio";
  return (
    <Dialog
      title={original ? `Edit ${original}` : "Add Service"}
      wide
      onClose={onClose}
      onSubmit={() => action.run(() => call("saveService", original, form).then(onSaved))}
      footer={
        <>
          <span className="help grow">{isCommand && "Saving runs this command on your computer."}</span>
          <Button onClick={onClose}>Cancel</Button>
          <Button type="submit" variant="primary" busy={action.busy}>
            Save
          </Button>
        </>
      }
    >
      <Segments
        label="Connection type"
        value={form.type}
        onValue={(type) => edit({ type })}
        options={[
          ["stdio", "stdio"],
          ["sse", "SSE"],
          ["http", "HTTP"],
          ["", "Detect from URL"],
        ]}
      />
      <TextField
        label={isCommand ? "Command" : "URL"}
        className="mono"
        required
        data-first
        placeholder={isCommand ? "npx @playwright/mcp@latest" : "https://mcp.example.com/mcp"}
        help={onMany && "Or paste whatever the service's README gives: a command, a URL, JSON, or a claude mcp add line."}
        value={form.line}
        onValue={(line) => edit({ line })}
        onPaste={paste}
      />
      {form.line.length > 80 && <pre className="box">{form.line}</pre>}
      {leftOut.length > 0 && <Notice tone="warning">Not supported, so left out: {leftOut.join(", ")}</Notice>}
      <Failure error={action.error} />
      {!form.line && children ? (
        children
      ) : (
        <>
          <div className="fields">
            <TextField label="Name" placeholder="Chosen for you" value={form.name} onValue={(name) => edit({ name })} />
            {isCommand && (
              <TextField
                label="Folder (optional)"
                placeholder="Where the command runs"
                value={form.cwd}
                onValue={(cwd) => edit({ cwd })}
              />
            )}
          </div>
          {isCommand ? (
            <Pairs title="Environment" noun="Variable" pairs={form.env} onPairs={(env) => edit({ env })} />
          ) : (
            <Pairs title="Headers" noun="Header" pairs={form.headers} onPairs={(headers) => edit({ headers })} />
          )}
          <Fold label="More">
            <SwitchField
              label="Offer the chat's folder as a root"
              help="Some servers then use it in place of the folders that they were given."
              checked={form.roots}
              onChecked={(roots) => edit({ roots })}
            />
          </Fold>
        </>
      )}
    </Dialog>
  );
}

export function AddDialog(props: Saving & Pick<FormProps, "onMany">) {
  const [preset, setPreset] = useState<importer.Preset>();
  if (preset) return <PresetDialog preset={preset} onClose={() => setPreset(undefined)} onSaved={props.onSaved} />;
  return (
    <ServiceForm original="" initial={blank} {...props}>
      <Presets onPick={setPreset} />
    </ServiceForm>
  );
}

export function EditDialog({ name, ...saving }: Saving & { name: string }) {
  const { data } = useQuery("serviceForm", [name]);
  return data && <ServiceForm original={name} initial={data} {...saving} />;
}

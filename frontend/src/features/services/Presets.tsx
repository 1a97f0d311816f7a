import { useState } from "react";
import { call } from "../../api/bridge";
import { useAction, useQuery } from "../../api/hooks";
import type { importer } from "../../api/types";
import { act } from "../../state/app";
import { Button } from "../../ui/Button";
import { Dialog } from "../../ui/Dialog";
import { TextField } from "../../ui/Fields";
import { Failure } from "../../ui/Notice";

export function Presets({ onPick }: { onPick(preset: importer.Preset): void }) {
  const { data: presets } = useQuery("servicePresets", []);
  return (
    <fieldset className="field">
      <legend>Or pick a well-known service</legend>
      <div className="presets">
        {presets?.map((preset) => (
          <button key={preset.name} type="button" className="preset" onClick={() => onPick(preset)}>
            <strong>{preset.title}</strong>
            <small>{preset.description}</small>
          </button>
        ))}
      </div>
    </fieldset>
  );
}

export function PresetDialog({
  preset,
  onClose,
  onSaved,
}: {
  preset: importer.Preset;
  onClose(): void;
  onSaved(name: string): void;
}) {
  const [values, setValues] = useState<Record<string, string>>({});
  const action = useAction();
  const { command, args = [], url } = preset.server;
  const shown = (key: string) =>
    (preset.fields.some((field) => field.key === key && field.kind === "folder") && values[key]) || `<${key}>`;
  const line = (url ?? [command, ...args].join(" ")).replace(/\{\{(\w+)\}\}/g, (_, key: string) => shown(key));
  const set = (key: string, value: string) => setValues((now) => ({ ...now, [key]: value }));
  return (
    <Dialog
      title={`Add ${preset.title}`}
      onClose={onClose}
      onSubmit={() => action.run(() => call("addPreset", preset.name, values).then(onSaved))}
      footer={
        <>
          <Button onClick={onClose}>Back</Button>
          <Button type="submit" variant="primary" busy={action.busy}>
            Save
          </Button>
        </>
      }
    >
      <p className="help">
        {preset.description} {preset.login && "You will log in with your browser."}
      </p>
      <pre className="box">{line}</pre>
      {preset.fields.map(({ key, label, kind, help }, i) => (
        <div key={key} className="group">
          <TextField
            label={label}
            help={help}
            required
            type={kind === "secret" ? "password" : "text"}
            data-first={i === 0 || undefined}
            value={values[key] ?? ""}
            onValue={(value) => set(key, value)}
          />
          {kind === "folder" && (
            <Button onClick={() => void act("pickFolder", "").then((folder) => folder && set(key, folder))}>
              Choose a folder…
            </Button>
          )}
        </div>
      ))}
      <Failure error={action.error} />
    </Dialog>
  );
}

import { Cpu, Plus, Trash2 } from "lucide-react";
import { useState } from "react";
import { call } from "../../api/bridge";
import { useAction, useQuery } from "../../api/hooks";
import type { config, models, settings } from "../../api/types";
import { act, toast, useApp } from "../../state/app";
import { Button, IconButton } from "../../ui/Button";
import { Confirm } from "../../ui/Dialog";
import { TextField } from "../../ui/Fields";
import { Empty, Failure } from "../../ui/Notice";
import { ModelButton } from "../composer/ModelPicker";
import { Group, ListRow, PageHead } from "./Page";
import ProviderDialog from "./ProviderDialog";

type Figure = Exclude<keyof config.Model, "vision">;

function Overrides({ model, known, saved }: { model: string; known: models.Info; saved: config.Model }) {
  const figures: [Figure, string, number | undefined][] = [
    ["contextWindow", "Context window (tokens)", known.contextWindow],
    ["maxOutput", "Longest reply (tokens)", known.maxOutput],
    ["inputPrice", "Input ($ a million tokens)", known.prices.input],
    ["outputPrice", "Output ($ a million tokens)", known.prices.output],
    ["cacheReadPrice", "Cache read ($ a million tokens)", known.prices.cacheRead],
    ["cacheWritePrice", "Cache write ($ a million tokens)", known.prices.cacheWrite],
  ];
  const [typed, setTyped] = useState<Partial<Record<Figure, string>>>({});
  const action = useAction();
  const text = (key: Figure) => typed[key] ?? String(saved[key] ?? "");
  const save = async () => {
    await call("setModelOverride", model, {
      vision: saved.vision,
      ...Object.fromEntries(figures.filter(([key]) => text(key)).map(([key]) => [key, Number(text(key))])),
    });
    toast({ text: "Saved." });
  };
  return (
    <form
      className="padded stack"
      onSubmit={(event) => {
        event.preventDefault();
        action.run(save);
      }}
    >
      <div className="fields">
        {figures.map(([key, label, value]) => (
          <TextField
            key={key}
            label={label}
            type="number"
            min={0}
            step={key.endsWith("Price") ? "any" : 1}
            placeholder={String(value ?? "Unknown")}
            value={text(key)}
            onValue={(next) => setTyped({ ...typed, [key]: next })}
          />
        ))}
      </div>
      <Failure error={action.error} />
      <div className="row">
        <span className="help grow">What you enter wins over the published figures, shown in grey.</span>
        <Button type="submit" disabled={Object.keys(typed).length === 0}>
          Save
        </Button>
      </div>
    </form>
  );
}

export function Models() {
  const refresh = useApp((state) => state.changes.config);
  const model = useApp((state) => state.overview.model);
  const { data: providers, error } = useQuery("listProviders", [], { refresh });
  const known = useQuery("modelInfo", [model], { refresh, skip: !model });
  const saved = useQuery("modelOverride", [model], { refresh, skip: !model });
  const [editing, setEditing] = useState<settings.Provider | "new">();
  const [removing, setRemoving] = useState("");
  return (
    <>
      <PageHead
        title="Models"
        help="Keys go to the system keychain, never into a settings file."
        actions={
          <Button variant="primary" icon={Plus} onClick={() => setEditing("new")}>
            Add provider
          </Button>
        }
      />
      <Failure error={error} />
      <Group title="Providers">
        <div className="list">
          {providers?.length === 0 && (
            <Empty icon={Cpu} title="No provider yet">
              Add a hosted provider with its key, or a server on this computer such as Ollama.
            </Empty>
          )}
          {providers?.map((provider) => (
            <ListRow
              key={provider.name}
              title={provider.name}
              help={provider.fromVariable ? `Key from ${provider.fromVariable}` : provider.baseUrl || provider.type}
            >
              <Button aria-label={`Edit ${provider.name}`} onClick={() => setEditing(provider)}>
                Edit
              </Button>
              {!provider.fromVariable && (
                <IconButton label={`Remove ${provider.name}`} icon={Trash2} onClick={() => setRemoving(provider.name)} />
              )}
            </ListRow>
          ))}
        </div>
      </Group>
      {Boolean(providers?.length) && (
        <Group title="Default model">
          <div className="list">
            <ListRow title="New chats start with" help={model || "Pick one to start chatting."}>
              <ModelButton current={model} />
            </ListRow>
            {model && known.data && saved.data && <Overrides key={model} model={model} known={known.data} saved={saved.data} />}
          </div>
        </Group>
      )}
      {editing && <ProviderDialog provider={editing === "new" ? undefined : editing} onClose={() => setEditing(undefined)} />}
      {removing && (
        <Confirm
          title={`Remove ${removing}?`}
          action="Remove"
          onConfirm={() => void act("removeProvider", removing)}
          onClose={() => setRemoving("")}
        >
          Its saved key is deleted. Your chats stay.
        </Confirm>
      )}
    </>
  );
}

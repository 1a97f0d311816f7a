import { useCallback, useEffect, useState } from "react";
import { call } from "../../api/bridge";
import { useAction, useQuery } from "../../api/hooks";
import type { llm, settings } from "../../api/types";
import { useApp } from "../../state/app";
import { Button } from "../../ui/Button";
import { Dialog } from "../../ui/Dialog";
import { secretProps, Select, TextField } from "../../ui/Fields";
import { modelName, plural } from "../../ui/format";
import { Link } from "../../ui/Link";
import { Failure, Notice } from "../../ui/Notice";

const custom: settings.Provider = { name: "custom", type: "openai-compatible", baseUrl: "", apiKey: "" };
const types: [string, string][] = [
  ["openai-compatible", "OpenAI-compatible"],
  ["openai", "OpenAI Responses"],
  ["anthropic", "Anthropic"],
  ["google", "Google Gemini"],
];

interface ProviderDialogProps {
  provider?: settings.Provider;
  testAtOnce?: boolean;
  onClose(): void;
}

export default function ProviderDialog({ provider, testAtOnce, onClose }: ProviderDialogProps) {
  const { data: presets = [] } = useQuery("providerPresets", []);
  const current = useApp((state) => state.overview.model);
  const [form, setForm] = useState(provider ?? custom);
  const [presetName, setPresetName] = useState(provider?.name ?? "");
  const [listed, setListed] = useState<llm.Model[]>();
  const [model, setModel] = useState(provider && current.startsWith(`${provider.name}/`) ? modelName(current) : "");
  const testing = useAction();
  const saving = useAction();
  const preset = presets.find((each) => each.name === presetName);

  const { run: runTest } = testing;
  const test = useCallback(
    (tested: settings.Provider) =>
      runTest(async () => {
        setListed(undefined);
        setListed(await call("testProvider", tested));
      }),
    [runTest],
  );
  useEffect(() => {
    if (testAtOnce && provider) test(provider);
  }, [testAtOnce, provider, test]);
  const edit = (change: Partial<settings.Provider>) => {
    setForm({ ...form, ...change });
    setListed(undefined);
    testing.clear();
  };
  // With no default yet, one is chosen unasked; otherwise the default changes only if the person picks.
  const suggested = listed?.find((each) => each.id === preset?.defaultModel)?.id ?? listed?.[0]?.id ?? preset?.defaultModel ?? "";
  const chosen = model || (current ? "" : suggested);
  const save = async () => {
    await call("saveProvider", form, !provider);
    if (chosen)
      await call(
        "setDefaultModel",
        `${form.name.trim()}/${chosen}`,
        listed?.find((each) => each.id === chosen)?.contextWindow ?? 0,
      );
    onClose();
  };

  return (
    <Dialog
      title={provider ? `Set up ${preset?.label ?? provider.name}` : "Connect a model"}
      onClose={onClose}
      onSubmit={() => saving.run(save)}
      footer={
        <>
          <Button busy={testing.busy} onClick={() => test(form)}>
            Test connection
          </Button>
          <span className="grow" />
          <Button onClick={onClose}>Cancel</Button>
          <Button type="submit" variant="primary" busy={saving.busy}>
            Save
          </Button>
        </>
      }
    >
      {!provider && (
        <Select
          label="Provider"
          value={presetName}
          options={[["", "Another server"], ...presets.map(({ name, label }): [string, string] => [name, label])]}
          onValue={(value) => {
            const { name, type, baseUrl } = presets.find((each) => each.name === value) ?? custom;
            setPresetName(value);
            setModel("");
            edit({ name, type, baseUrl, apiKey: "" });
          }}
        />
      )}
      {!preset && (
        <div className="fields">
          <TextField label="Name" required disabled={Boolean(provider)} value={form.name} onValue={(name) => edit({ name })} />
          <Select label="API" value={form.type} options={types} onValue={(type) => edit({ type })} />
        </div>
      )}
      <TextField
        label="Address"
        required={!preset}
        placeholder={preset?.baseUrl ?? "http://127.0.0.1:8000/v1"}
        value={form.baseUrl}
        onValue={(baseUrl) => edit({ baseUrl })}
      />
      <TextField
        label={preset?.keyVariable ? "API key" : "API key (optional)"}
        help={preset?.keysUrl && <Link url={preset.keysUrl}>Get a key from {preset.label}</Link>}
        {...secretProps(form.apiKey)}
        onValue={(apiKey) => edit({ apiKey })}
      />
      {listed?.length ? (
        <Select
          label="Model"
          value={chosen}
          options={[
            ...(current ? [["", "Keep the current default"] as [string, string]] : []),
            ...listed.map(({ id }): [string, string] => [id, id]),
          ]}
          onValue={setModel}
        />
      ) : (
        <TextField
          label="Model"
          help="Test the connection to choose from a list."
          required={!current && !suggested}
          placeholder={current ? "" : suggested}
          value={model}
          onValue={setModel}
        />
      )}
      {listed && (
        <Notice tone={listed.length ? "good" : "warning"}>
          {listed.length
            ? `Connected. It offers ${plural(listed.length, "model")}.`
            : "Connected, but it lists no model. Download or load one there, then test again."}
        </Notice>
      )}
      <Failure error={saving.error ?? testing.error} />
    </Dialog>
  );
}

import { Check, ChevronDown, Settings } from "lucide-react";
import { memo, useState } from "react";
import { useQuery } from "../../api/hooks";
import type { settings } from "../../api/types";
import { act, openSettings } from "../../state/app";
import { Button } from "../../ui/Button";
import { SearchInput } from "../../ui/Fields";
import { modelName } from "../../ui/format";
import { Popover } from "../../ui/Menu";
import { Loading } from "../../ui/Notice";
import { useSetup } from "./useSetup";

interface Picking {
  current: string;
  onPick(ref: string, window: number): void;
}

function ProviderModels({ provider, filter, current, onPick }: Picking & { provider: settings.Provider; filter: string }) {
  const { data = [], error, loading } = useQuery("listModels", [provider.name]);
  const mostShown = 60;
  const ids = [...new Set([...(provider.models ?? []), ...data.map((model) => model.id)])].filter((id) =>
    id.toLowerCase().includes(filter.toLowerCase()),
  );
  // A provider may serve a model that it does not list.
  const shown = ids.length === 0 && filter && !loading ? [filter] : ids.slice(0, mostShown);
  return (
    <div role="group" aria-label={provider.name}>
      <p className="side-heading">{provider.name}</p>
      {shown.map((id) => (
        <button
          key={id}
          type="button"
          className="menu-item"
          onClick={() => onPick(`${provider.name}/${id}`, data.find((model) => model.id === id)?.contextWindow ?? 0)}
        >
          <span className="clip grow">{ids.length === 0 ? `Use “${id}”` : id}</span>
          {current === `${provider.name}/${id}` && <Check role="img" aria-label="chosen" />}
        </button>
      ))}
      {ids.length > mostShown && <p className="side-hint">Type to find the other {ids.length - mostShown}.</p>}
      {loading && <Loading>Listing models…</Loading>}
      {error && <p className="side-hint text-danger">{error}</p>}
    </div>
  );
}

function ModelList(picking: Picking) {
  const { data: providers } = useQuery("listProviders", []);
  const [filter, setFilter] = useState("");
  return (
    <div className="model-list">
      <SearchInput
        label="Find a model"

        value={filter}
        onValue={setFilter}
      />
      <div className="scroll">
        {providers?.map((provider) => (
          <ProviderModels key={provider.name} provider={provider} filter={filter.trim()} {...picking} />
        ))}
        {providers?.length === 0 && <p className="side-hint">No provider is connected yet.</p>}
      </div>
      <button type="button" className="menu-item" onClick={() => openSettings("models")}>
        <Settings aria-hidden /> Manage models
      </button>
    </div>
  );
}

/** Picking a model also makes it the one that new chats start with. */
export function ModelButton({
  current,
  onPicked,
  variant,
}: {
  current: string;
  onPicked?(ref: string): void;
  variant?: "quiet";
}) {
  const [open, setOpen] = useState(false);
  const pick = (ref: string, window: number) => {
    setOpen(false);
    void act("setDefaultModel", ref, window);
    onPicked?.(ref);
  };
  return (
    <Popover
      label="Models"
      align="end"
      open={open}
      onOpenChange={setOpen}
      trigger={
        <Button variant={variant} className="picker">
          <span className="clip">{current ? modelName(current) : "No model"}</span> <ChevronDown aria-hidden />
        </Button>
      }
    >
      <ModelList current={current} onPick={pick} />
    </Popover>
  );
}

export const ModelPicker = memo(function ModelPicker({ chatId }: { chatId: string }) {
  const { setup, choose } = useSetup(chatId);
  return <ModelButton variant="quiet" current={setup.model} onPicked={(model) => chatId && choose({ model })} />;
});

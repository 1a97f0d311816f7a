import { ChartColumn, Cpu, Plug, ShieldCheck, SlidersHorizontal, Sparkles, X, type LucideIcon } from "lucide-react";
import type { ComponentType } from "react";
import { openSettings, type Section } from "../../state/app";
import { IconButton } from "../../ui/Button";
import { ServicesPage } from "../services/ServicesPage";
import { General } from "./General";
import { Models } from "./Models";
import { Permissions } from "./Permissions";
import { Skills } from "./Skills";
import { Usage } from "./Usage";

const sections: Record<Section, { label: string; icon: LucideIcon; Page: ComponentType }> = {
  models: { label: "Models", icon: Cpu, Page: Models },
  services: { label: "MCP Services", icon: Plug, Page: ServicesPage },
  permissions: { label: "Permissions", icon: ShieldCheck, Page: Permissions },
  skills: { label: "Skills", icon: Sparkles, Page: Skills },
  usage: { label: "Usage", icon: ChartColumn, Page: Usage },
  general: { label: "General", icon: SlidersHorizontal, Page: General },
};

export default function SettingsPage({ section }: { section: Section }) {
  const { Page } = sections[section];
  return (
    <div className="settings">
      <nav className="settings-nav" aria-label="Settings sections">
        {Object.entries(sections).map(([key, { label, icon: Icon }]) => (
          <button
            key={key}
            type="button"
            className="side-item"
            aria-current={key === section ? "page" : undefined}
            onClick={() => openSettings(key as Section)}
          >
            <Icon aria-hidden /> {label}
          </button>
        ))}
        <span className="grow" />
        <IconButton label="Back to the chat" icon={X} onClick={() => openSettings(undefined)} />
      </nav>
      <div key={section} className="settings-body">
        <div className="column">
          <Page />
        </div>
      </div>
    </div>
  );
}

import { Folder, FolderOpen, House, Plug, Settings, ShieldAlert, ShieldCheck, ShieldHalf, type LucideIcon } from "lucide-react";
import { memo } from "react";
import { useQuery } from "../../api/hooks";
import type { chat } from "../../api/types";
import { act, openSettings, useApp } from "../../state/app";
import { Button } from "../../ui/Button";
import { Switch } from "../../ui/Fields";
import { baseName, plural } from "../../ui/format";
import { Menu, MenuItem, Popover } from "../../ui/Menu";
import { useSetup, type Choosing } from "./useSetup";

const modes: Record<chat.Mode, { label: string; help: string; icon: LucideIcon }> = {
  ask: { label: "Ask first", help: "Edits, commands and services ask", icon: ShieldCheck },
  edits: { label: "Accept edits", help: "Files in the folder change without asking", icon: ShieldHalf },
  full: { label: "Full access", help: "Commands and services run without asking", icon: ShieldAlert },
};

function Services({ setup, choose }: Choosing) {
  const refresh = useApp((state) => state.changes.services);
  const { data: services } = useQuery("listServices", [], { refresh });
  const without = setup.withoutServices;
  return (
    <div className="model-list">
      <p className="side-heading">Services in this chat</p>
      <div className="scroll">
        {services
          ?.filter((service) => service.tools > 0 && service.state !== "disabled")
          .map(({ name, tools }) => (
            <div key={name} className="menu-item">
              <span className="clip grow">{name}</span>
              <small>{plural(tools, "tool")}</small>
              <Switch
                label={name}
                checked={!without.includes(name)}
                onChecked={(on) => choose({ withoutServices: on ? without.filter((each) => each !== name) : [...without, name] })}
              />
            </div>
          ))}
      </div>
      <button type="button" className="menu-item" onClick={() => openSettings("services")}>
        <Settings aria-hidden /> Manage services
      </button>
    </div>
  );
}

export const SetupPickers = memo(function SetupPickers({ chatId }: { chatId: string }) {
  const { setup, choose } = useSetup(chatId);
  const ownFolder = useApp((state) => state.overview.workspace);
  const folder = setup.workspace || ownFolder;
  const mode = modes[setup.mode];
  const left = setup.withoutServices.length;
  return (
    <>
      <Menu
        align="start"
        trigger={
          <Button variant="quiet" className="picker" icon={Folder}>
            <span className="clip">{folder === ownFolder ? "Tokeny's folder" : baseName(folder)}</span>
          </Button>
        }
      >
        <MenuItem
          icon={Folder}
          help="File tools stay inside it"
          onSelect={() =>
            void act("pickFolder", folder === ownFolder ? "" : folder).then((workspace) => workspace && choose({ workspace }))
          }
        >
          Choose a folder…
        </MenuItem>
        <MenuItem icon={House} checked={folder === ownFolder} onSelect={() => choose({ workspace: "" })}>
          Use Tokeny's own folder
        </MenuItem>
        <MenuItem icon={FolderOpen} help={folder} onSelect={() => void act("openFolder", folder)}>
          Show in the file manager
        </MenuItem>
      </Menu>
      <Menu
        align="start"
        trigger={
          <Button variant="quiet" className={setup.mode === "full" ? "text-warning" : ""} icon={mode.icon}>
            {mode.label}
          </Button>
        }
      >
        {Object.entries(modes).map(([value, { label, help, icon }]) => (
          <MenuItem
            key={value}
            icon={icon}
            help={help}
            checked={value === setup.mode}
            onSelect={() => choose({ mode: value as chat.Mode })}
          >
            {label}
          </MenuItem>
        ))}
      </Menu>
      <Popover
        label="Services in this chat"
        trigger={
          <Button variant="quiet" icon={Plug}>
            {left ? `Services (${left} off)` : "Services"}
          </Button>
        }
      >
        <Services setup={setup} choose={choose} />
      </Popover>
    </>
  );
});

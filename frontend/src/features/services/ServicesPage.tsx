import * as Tabs from "@radix-ui/react-tabs";
import { Download, Ellipsis, Plus, Upload } from "lucide-react";
import { useState } from "react";
import { useQuery } from "../../api/hooks";
import type { importer } from "../../api/types";
import { act, toast, useApp } from "../../state/app";
import { Button, IconButton } from "../../ui/Button";
import { Confirm } from "../../ui/Dialog";
import { Menu, MenuItem } from "../../ui/Menu";
import { Failure } from "../../ui/Notice";
import { PageHead } from "../settings/Page";
import type { ServiceActions } from "./actions";
import { EmbeddedDialog } from "./EmbeddedDialog";
import { Environment } from "./Environment";
import { ImportDialog } from "./ImportDialog";
import { ServiceDetail } from "./ServiceDetail";
import { AddDialog, EditDialog } from "./ServiceDialog";
import { ServiceList } from "./ServiceList";

type Open = { kind: "add" } | { kind: "edit" | "remove"; name: string } | { kind: "import"; pasted?: importer.Candidate[] };

export function ServicesPage() {
  const refresh = useApp((state) => state.changes.services);
  const { data: services = [], error } = useQuery("listServices", [], { refresh });
  const [tab, setTab] = useState("services");
  const [shownName, setShownName] = useState("");
  const [open, setOpen] = useState<Open>();
  const close = () => setOpen(undefined);
  const shown = services.find((service) => service.name === shownName);
  const edited = open?.kind === "edit" ? services.find((service) => service.name === open.name) : undefined;
  const actions: ServiceActions = {
    add: () => setOpen({ kind: "add" }),
    show: setShownName,
    edit: (name) => setOpen({ kind: "edit", name }),
    remove: (name) => setOpen({ kind: "remove", name }),
    checkEnvironment: () => {
      setShownName("");
      setTab("environment");
    },
  };
  const saved = (name: string) => {
    close();
    setTab("services");
    setShownName(name);
  };
  return (
    <>
      {shown ? (
        <ServiceDetail key={shown.name} service={shown} actions={actions} />
      ) : (
        <>
          <PageHead
            title="MCP Services"
            help="Give the model more tools. Tokeny keeps each one connected."
            actions={
              <>
                <Button icon={Download} onClick={() => setOpen({ kind: "import" })}>
                  Import
                </Button>
                <Button variant="primary" icon={Plus} onClick={actions.add}>
                  Add Service
                </Button>
                <Menu trigger={<IconButton label="More" icon={Ellipsis} />}>
                  <MenuItem
                    icon={Upload}
                    help="As mcpServers JSON, without secrets"
                    onSelect={() => void act("exportServices").then((path) => path && toast({ text: `Saved to ${path}` }))}
                  >
                    Export
                  </MenuItem>
                </Menu>
              </>
            }
          />
          <Failure error={error} />
          <Tabs.Root value={tab} onValueChange={setTab}>
            <Tabs.List className="tabs" aria-label="MCP Services">
              <Tabs.Trigger value="services">Services</Tabs.Trigger>
              <Tabs.Trigger value="environment">Environment Detection</Tabs.Trigger>
            </Tabs.List>
            <Tabs.Content value="services" className="tab-panel stack">
              {services.length > 0 && <ServiceList services={services} actions={actions} />}
            </Tabs.Content>
            <Tabs.Content value="environment" className="tab-panel stack">
              <Environment />
            </Tabs.Content>
          </Tabs.Root>
        </>
      )}
      {open?.kind === "add" && (
        <AddDialog onClose={close} onSaved={saved} onMany={(pasted) => setOpen({ kind: "import", pasted })} />
      )}
      {edited &&
        (edited.embedded ? (
          <EmbeddedDialog service={edited} onClose={close} />
        ) : (
          <EditDialog name={edited.name} onClose={close} onSaved={saved} />
        ))}
      {open?.kind === "import" && <ImportDialog pasted={open.pasted} onClose={close} />}
      {open?.kind === "remove" && (
        <Confirm
          title={`Remove ${open.name}?`}
          action="Remove"
          onClose={close}
          onConfirm={() => void act("removeService", open.name)}
        >
          Its saved keys, its login and what you allowed it are removed too.
        </Confirm>
      )}
    </>
  );
}

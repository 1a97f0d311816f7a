import * as Tabs from "@radix-ui/react-tabs";
import { ChevronLeft } from "lucide-react";
import { useState } from "react";
import type { console } from "../../api/types";
import { Button } from "../../ui/Button";
import { PageHead } from "../settings/Page";
import type { ServiceActions } from "./actions";
import { Log } from "./Log";
import { Offerings } from "./Offerings";
import { ServiceControls, sizeOf } from "./ServiceList";
import { Attention, needsAttention } from "./Status";
import { Tools } from "./Tools";

export function ServiceDetail({ service, actions }: { service: console.Service; actions: ServiceActions }) {
  const { name, state, summary, transport, protocol, binary } = service;
  const [chosen, setChosen] = useState("");
  // Until the person picks a tab, a service with no tools to show shows why.
  const tab = chosen || (state === "error" || (service.tools === 0 && state.endsWith("connecting")) ? "log" : "tools");
  const facts = [transport, protocol && `protocol ${protocol}`, sizeOf(service), binary && `runs ${binary}`]
    .filter(Boolean)
    .join(" · ");
  return (
    <>
      <Button variant="quiet" className="back" icon={ChevronLeft} onClick={() => actions.show("")}>
        All services
      </Button>
      <div className="group">
        <PageHead
          title={name}
          actions={
            <>
              {service.fields && <Button onClick={() => actions.edit(name)}>Settings</Button>}
              <ServiceControls service={service} actions={actions} />
            </>
          }
        />
        <div>
          <p className={service.embedded ? "literal" : "mono literal"}>{summary}</p>
          <p className="help">{facts}</p>
        </div>
        {needsAttention(service, false) && <Attention service={service} actions={actions} />}
      </div>
      <Tabs.Root value={tab} onValueChange={setChosen}>
        <Tabs.List className="tabs" aria-label={`About ${name}`}>
          <Tabs.Trigger value="tools">Tools</Tabs.Trigger>
          <Tabs.Trigger value="resources">Resources</Tabs.Trigger>
          <Tabs.Trigger value="prompts">Prompts</Tabs.Trigger>
          <Tabs.Trigger value="log">Log</Tabs.Trigger>
        </Tabs.List>
        <Tabs.Content value="tools" className="tab-panel group">
          <Tools service={service} />
        </Tabs.Content>
        <Tabs.Content value="resources" className="tab-panel group">
          <Offerings service={service} kind="resources" />
        </Tabs.Content>
        <Tabs.Content value="prompts" className="tab-panel group">
          <Offerings service={service} kind="prompts" />
        </Tabs.Content>
        <Tabs.Content value="log" className="tab-panel group">
          <Log name={name} />
        </Tabs.Content>
      </Tabs.Root>
    </>
  );
}

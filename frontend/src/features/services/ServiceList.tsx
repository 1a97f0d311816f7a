import { ArrowDown, ArrowUp, Ellipsis, LogIn, LogOut, Pencil, Plug, RotateCw, Trash2 } from "lucide-react";
import type { ReactNode } from "react";
import type { console } from "../../api/types";
import { act } from "../../state/app";
import { Button, IconButton } from "../../ui/Button";
import { Switch } from "../../ui/Fields";
import { compact, plural } from "../../ui/format";
import { Menu, MenuItem } from "../../ui/Menu";
import { Badge, Empty } from "../../ui/Notice";
import { Group } from "../settings/Page";
import type { ServiceActions } from "./actions";
import { Attention, needsAttention, StateBadge } from "./Status";

interface ServiceProps {
  service: console.Service;
  actions: ServiceActions;
  /** More items for the menu. */
  children?: ReactNode;
}

export function sizeOf({ tools, tokens }: console.Service): string {
  return tools > 0 ? `${plural(tools, "tool")} · ${compact(tokens)} tokens` : "";
}

export function ServiceControls({ service: { name, state, embedded, fields, transport }, actions, children }: ServiceProps) {
  const remote = transport === "http" || transport === "sse";
  return (
    <>
      <span className="state">
        <StateBadge state={state} />
      </span>
      <Switch label={`Enable ${name}`} checked={state !== "disabled"} onChecked={(on) => void act("enableService", name, on)} />
      <Menu trigger={<IconButton label={`Options for ${name}`} icon={Ellipsis} />}>
        {(!embedded || fields) && (
          <MenuItem icon={Pencil} onSelect={() => actions.edit(name)}>
            {embedded ? "Settings" : "Edit"}
          </MenuItem>
        )}
        <MenuItem icon={RotateCw} disabled={state === "disabled"} onSelect={() => void act("restartService", name)}>
          Restart
        </MenuItem>
        {remote && (
          <MenuItem icon={LogIn} onSelect={() => void act("login", name)}>
            Log in
          </MenuItem>
        )}
        {remote && (
          <MenuItem icon={LogOut} onSelect={() => void act("logout", name)}>
            Log out
          </MenuItem>
        )}
        {children}
        {!embedded && (
          <MenuItem icon={Trash2} danger onSelect={() => actions.remove(name)}>
            Remove
          </MenuItem>
        )}
      </Menu>
    </>
  );
}

function Row({ service, actions, children }: ServiceProps) {
  return (
    <div role="group" aria-label={service.name}>
      <div className="list-row">
        <button type="button" className="row-button grow" onClick={() => actions.show(service.name)}>
          <span className="row">
            <strong className="clip">{service.name}</strong>
            {!service.embedded && service.transport && <Badge>{service.transport}</Badge>}
          </span>
          <span className="help clip">{service.summary}</span>
        </button>
        <span className="facts">{sizeOf(service)}</span>
        <ServiceControls service={service} actions={actions}>
          {children}
        </ServiceControls>
      </div>
      {needsAttention(service, true) && (
        <div className="list-detail group">
          <Attention service={service} actions={actions} />
        </div>
      )}
    </div>
  );
}

export function ServiceList({ services, actions }: { services: console.Service[]; actions: ServiceActions }) {
  const own = services.filter((service) => !service.embedded);
  const move = (from: number, to: number) => {
    const names = own.map((service) => service.name);
    names.splice(to, 0, ...names.splice(from, 1));
    void act("reorderServices", names);
  };
  return (
    <>
      <Group
        title="Your services"
        help={own.length > 1 && "When two offer a tool of the same name, the higher one keeps the name."}
      >
        <div className="list">
          {own.length === 0 && (
            <Empty icon={Plug} title="No services yet" action={<Button onClick={actions.add}>Browse well-known services</Button>}>
              Add a browser, a database or an app you use. Paste what its README gives, or import from another app.
            </Empty>
          )}
          {own.map((service, i) => (
            <Row key={service.name} service={service} actions={actions}>
              <MenuItem icon={ArrowUp} disabled={i === 0} onSelect={() => move(i, i - 1)}>
                Move up
              </MenuItem>
              <MenuItem icon={ArrowDown} disabled={i === own.length - 1} onSelect={() => move(i, i + 1)}>
                Move down
              </MenuItem>
            </Row>
          ))}
        </div>
      </Group>
      <Group title="Embedded" help="These run inside Tokeny and need nothing installed.">
        <div className="list">
          {services
            .filter((service) => service.embedded)
            .map((service) => (
              <Row key={service.name} service={service} actions={actions} />
            ))}
        </div>
      </Group>
    </>
  );
}

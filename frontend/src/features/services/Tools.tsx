import { Pin, PinOff, Wrench } from "lucide-react";
import { useState } from "react";
import { call } from "../../api/bridge";
import { useAction, useQuery } from "../../api/hooks";
import type { chat, console } from "../../api/types";
import { act, useApp } from "../../state/app";
import { Button, IconButton } from "../../ui/Button";
import { Dialog } from "../../ui/Dialog";
import { Switch, SearchInput } from "../../ui/Fields";
import { compact } from "../../ui/format";
import { Badge, Empty, Failure } from "../../ui/Notice";
import { defaultEntries, SchemaForm, valuesOf } from "../../ui/SchemaForm";
import { indented, Pre } from "../../ui/Text";
import { Fold } from "../../ui/Fold";
import { StoredImage } from "../chat/Stored";
import { ResultBody } from "../chat/ToolCard";

const mostShown = 150;

export function Outcome({ result }: { result: chat.Result }) {
  if (result.isError) return <Failure error={result.text} />;
  return (
    <div className="field">
      <ResultBody result={result} />
      <div className="row wrap">
        {result.images?.map((file, i) => (
          <StoredImage key={i} file={file} />
        ))}
      </div>
    </div>
  );
}

function TryDialog({ tool, onClose }: { tool: console.Tool; onClose(): void }) {
  const [entries, setEntries] = useState(() => defaultEntries(tool.inputSchema));
  const [result, setResult] = useState<chat.Result>();
  const action = useAction();
  const run = async () => {
    setResult(undefined);
    setResult(await call("tryTool", tool.callAs, valuesOf(tool.inputSchema, entries)));
  };
  return (
    <Dialog
      title={tool.name}
      wide
      onClose={onClose}
      onSubmit={() => action.run(run)}
      footer={
        <>
          <span className="help grow">This really runs the tool, with no model.</span>
          <Button type="submit" variant="primary" busy={action.busy}>
            Run
          </Button>
        </>
      }
    >
      <p className="help literal">{tool.description}</p>
      <SchemaForm schema={tool.inputSchema} entries={entries} onEntries={setEntries} />
      <Fold label="Schema">
        <Pre text={indented(JSON.stringify(tool.inputSchema))} label="Schema" />
      </Fold>
      <Failure error={action.error} />
      {result && (
        <div ref={(element) => element?.scrollIntoView({ block: "nearest" })}>
          <Outcome result={result} />
        </div>
      )}
    </Dialog>
  );
}

function Tool({ tool, onTry }: { tool: console.Tool; onTry(): void }) {
  const { service, name, callAs, shadowedBy, off, pinned } = tool;
  return (
    <div className="list-row" role="group" aria-label={name}>
      <div className="grow">
        <div className="row">
          <strong className="clip">{name}</strong>
          {tool.readOnlyHint && <Badge title="Tokeny shows this claim but cannot check it.">says it only reads</Badge>}
          {shadowedBy && <Badge tone="warning">Shadowed by {shadowedBy === "builtin" ? "a built-in tool" : shadowedBy}</Badge>}
          {pinned && <Badge tone="good">Pinned</Badge>}
        </div>
        <p className="help clip">{tool.description}</p>
        {callAs !== name && !off && (
          <p className="help">
            The model calls it <code>{callAs}</code>.
          </p>
        )}
        {(tool.setAside || tool.repaired) && (
          <p className="help text-warning">{tool.setAside ? `Set aside. ${tool.setAside}` : tool.repaired}</p>
        )}
      </div>
      <span className="facts">{compact(tool.tokens)} tokens</span>
      <Button aria-label={`Try ${name}`} disabled={off} onClick={onTry}>
        Try
      </Button>
      <IconButton
        label={pinned ? `Unpin ${name}` : `Pin ${name}: send it whole in new chats`}
        icon={pinned ? PinOff : Pin}
        onClick={() => void act("pinTool", `${service}__${name}`, !pinned)}
      />
      <Switch label={`Enable ${name}`} checked={!off} onChecked={(on) => void act("enableTool", service, name, on)} />
    </div>
  );
}

export function Tools({ service }: { service: console.Service }) {
  const refresh = useApp((state) => state.changes.services);
  const { data: tools } = useQuery("listTools", [service.name], { refresh });
  const [filter, setFilter] = useState("");
  const [trying, setTrying] = useState<console.Tool>();
  if (!tools) return null;
  if (tools.length === 0) {
    const why =
      service.state === "connected"
        ? "This service offers no tools. It may have resources or prompts."
        : service.state === "disabled"
          ? "Switch the service on to see its tools."
          : "They will appear once the service has connected.";
    return (
      <Empty icon={Wrench} title="No tools">
        {why}
      </Empty>
    );
  }
  const matching = tools.filter((tool) => `${tool.name} ${tool.description}`.toLowerCase().includes(filter.toLowerCase()));
  return (
    <div className="group">
      {tools.length > 8 && (
        <SearchInput
          label="Filter tools"

          value={filter}
          onValue={setFilter}
        />
      )}
      {matching.length > 0 && (
        <div className="list">
          {matching.slice(0, mostShown).map((tool) => (
            <Tool key={tool.name} tool={tool} onTry={() => setTrying(tool)} />
          ))}
        </div>
      )}
      {matching.length === 0 && <p className="help">No tool matches. Try another word.</p>}
      {matching.length > mostShown && <p className="help">Filter to see the other {matching.length - mostShown}.</p>}
      {trying && <TryDialog tool={trying} onClose={() => setTrying(undefined)} />}
    </div>
  );
}

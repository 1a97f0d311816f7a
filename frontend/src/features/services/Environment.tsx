import { Download, RotateCw } from "lucide-react";
import { useEffect, useState } from "react";
import { onRuntime } from "../../api/bridge";
import { useQuery } from "../../api/hooks";
import type { doctor } from "../../api/types";
import { Button, IconButton } from "../../ui/Button";
import { Badge, CommandLine, Failure, Loading } from "../../ui/Notice";
import { Group } from "../settings/Page";

function Runtime({ row: { label, found, version, path, problem, install, neededBy } }: { row: doctor.Row }) {
  const needed = neededBy.length > 0;
  const [asked, setAsked] = useState<boolean>();
  const showsInstall = asked ?? (!found || Boolean(problem));
  return (
    <div role="group" aria-label={label}>
      <div className="list-row">
        <div className="grow">
          <strong>{label}</strong> <span className="help">{version}</span>
          {path && <p className="help">{path}</p>}
          {problem && <p className="help text-warning">{problem}</p>}
        </div>
        {needed && <span className="help">Needed by {neededBy.join(", ")}</span>}
        <span className="state">
          <Badge tone={found ? (problem ? "warning" : "good") : needed ? "danger" : "neutral"}>
            {found ? "Installed" : "Missing"}
          </Badge>
        </span>
        <IconButton
          label={`How to install ${label}`}
          icon={Download}
          aria-expanded={showsInstall}
          onClick={() => setAsked(!showsInstall)}
        />
      </div>
      {showsInstall && (
        <div className="list-detail">
          <CommandLine text={install} />
        </div>
      )}
    </div>
  );
}

export function Environment() {
  const { data, error, loading, reload } = useQuery("checkEnvironment", []);
  // Rows arrive one by one, so that a runtime that hangs holds up only itself.
  const [arrived, setArrived] = useState<Record<string, doctor.Row>>({});
  useEffect(() => onRuntime((row) => setArrived((rows) => ({ ...rows, [row.name]: row }))), []);
  const rows = data ? data.map((row) => (loading && arrived[row.name]) || row) : Object.values(arrived);
  return (
    <Group
      title="What services run on"
      help="Tokeny looks where it would look when it starts a service."
      actions={
        <Button icon={RotateCw} busy={loading} onClick={reload}>
          Re-check
        </Button>
      }
    >
      <Failure error={error} />
      <div className="list">
        {rows.map((row) => (
          <Runtime key={row.name} row={row} />
        ))}
        {!data && loading && <Loading>Checking…</Loading>}
      </div>
    </Group>
  );
}

import { FileSearch } from "lucide-react";
import { useState } from "react";
import { call } from "../../api/bridge";
import { useAction, useQuery } from "../../api/hooks";
import type { importer } from "../../api/types";
import { act, toast } from "../../state/app";
import { Button } from "../../ui/Button";
import { Dialog } from "../../ui/Dialog";
import { plural } from "../../ui/format";
import { Badge, Empty, Failure, Loading } from "../../ui/Notice";
import { Group } from "../settings/Page";

const isUsable = (candidate: importer.Candidate) => !candidate.problem && !candidate.duplicateOf;

function Candidate({ candidate, ticked, onToggle }: { candidate: importer.Candidate; ticked: boolean; onToggle(): void }) {
  const { name, line, server, problem, duplicateOf, unsupported } = candidate;
  const extras = Object.keys({ ...server.env, ...server.headers });
  return (
    <label className="list-row candidate">
      <input type="checkbox" disabled={!isUsable(candidate)} checked={ticked} onChange={onToggle} />
      <span className="grow">
        <strong>{name}</strong>
        <code>{line}</code>
        {server.cwd && <p className="help">In {server.cwd}</p>}
        {extras.length > 0 && <p className="help">With {extras.join(", ")}</p>}
        {unsupported.length > 0 && <p className="help text-warning">Not supported, so left out: {unsupported.join(", ")}</p>}
        {problem && <p className="help text-danger">{problem}</p>}
      </span>
      {duplicateOf && <Badge>Same as {duplicateOf}</Badge>}
    </label>
  );
}

export function ImportDialog({ pasted, onClose }: { pasted?: importer.Candidate[]; onClose(): void }) {
  const [path, setPath] = useState("");
  const [unticked, setUnticked] = useState<importer.Candidate[]>([]);
  const found = useQuery("importSources", [path], { skip: Boolean(pasted) });
  const action = useAction();
  const sources = pasted ? [{ host: "Pasted", path: "", candidates: pasted, problem: "" }] : (found.data ?? []);
  const chosen = sources
    .flatMap((source) => source.candidates)
    .filter((candidate) => isUsable(candidate) && !unticked.includes(candidate));
  const add = async () => {
    await call("importServices", chosen);
    toast({ text: `Imported ${plural(chosen.length, "service")}.` });
    onClose();
  };
  return (
    <Dialog
      title="Import services"
      wide
      onClose={onClose}
      onSubmit={() => action.run(add)}
      footer={
        <>
          {!pasted && (
            <Button onClick={() => void act("pickFiles").then((paths) => paths?.[0] && setPath(paths[0]))}>Choose a file…</Button>
          )}
          <span className="grow" />
          <Button onClick={onClose}>Cancel</Button>
          <Button type="submit" variant="primary" busy={action.busy} disabled={chosen.length === 0}>
            Import {plural(chosen.length, "service")}
          </Button>
        </>
      }
    >
      {found.loading && <Loading>Looking for other apps' settings…</Loading>}
      {sources.length > 0 && <p className="help">Importing starts these commands. The other apps' files are not changed.</p>}
      {found.data?.length === 0 && (
        <Empty icon={FileSearch} title="No other app's services were found">
          Tokeny looked for Claude Desktop, Claude Code, Cursor, VS Code, Windsurf, Zed, Codex, Gemini CLI and opencode. Choose a
          file, or paste into Add Service.
        </Empty>
      )}
      {sources.map((source) => (
        <Group key={source.host + source.path} title={source.host} help={source.path}>
          <Failure error={source.problem} />
          {source.candidates.length > 0 && (
            <div className="list">
              {source.candidates.map((candidate, i) => (
                <Candidate
                  key={i}
                  candidate={candidate}
                  ticked={chosen.includes(candidate)}
                  onToggle={() =>
                    setUnticked(
                      unticked.includes(candidate) ? unticked.filter((each) => each !== candidate) : [...unticked, candidate],
                    )
                  }
                />
              ))}
            </div>
          )}
        </Group>
      ))}
      <Failure error={action.error ?? found.error} />
    </Dialog>
  );
}

import { ShieldCheck, Trash2 } from "lucide-react";
import { useState } from "react";
import { call } from "../../api/bridge";
import { useAction, useQuery } from "../../api/hooks";
import type { console } from "../../api/types";
import { act, useApp } from "../../state/app";
import { Button, IconButton } from "../../ui/Button";
import { Segments, verbatim } from "../../ui/Fields";
import { Badge, Empty, Failure } from "../../ui/Notice";
import { Diff } from "../../ui/Text";
import { Group, ListRow, PageHead } from "./Page";

function Grant({ grant }: { grant: console.Grant }) {
  return (
    <div>
      <ListRow
        title={grant.what}
        help={`${grant.chat ? `In “${grant.chat}”` : "Always"} · since ${new Date(grant.created).toLocaleDateString()}`}
      >
        {grant.change && <Badge tone="warning">Suspended: it has changed</Badge>}
        <Button aria-label={`Revoke ${grant.what}`} onClick={() => void act("revokeGrant", grant.id)}>
          Revoke
        </Button>
      </ListRow>
      {grant.change && (
        <div className="list-detail">
          <Diff text={grant.change} />
        </div>
      )}
    </div>
  );
}

function DenyRules() {
  const rules = useApp((state) => state.overview.general.deny);
  const [kind, setKind] = useState("command");
  const [pattern, setPattern] = useState("");
  const action = useAction();
  return (
    <Group title="Deny rules" help="These hold in every mode, on the command line and in the gateway.">
      <div className="list">
        {rules.map((rule, i) => (
          <ListRow key={i} title={<code>{rule.tool ?? rule.command}</code>}>
            <Badge>{rule.tool ? "tool" : "command"}</Badge>
            <IconButton
              label={`Remove the rule ${rule.tool ?? rule.command}`}
              icon={Trash2}
              onClick={() => void act("setDenied", rule, false)}
            />
          </ListRow>
        ))}
        <form
          className="list-row"
          onSubmit={(event) => {
            event.preventDefault();
            action.run(() => call("setDenied", { [kind]: pattern.trim() }, true).then(() => setPattern("")));
          }}
        >
          <Segments
            label="What to deny"
            value={kind}
            onValue={setKind}
            options={[
              ["command", "Command"],
              ["tool", "Tool"],
            ]}
          />
          <input
            className="grow mono"
            aria-label="Pattern"
            required
            placeholder={kind === "tool" ? "github__delete_*" : "git push"}
            {...verbatim}
            value={pattern}
            onChange={(event) => setPattern(event.target.value)}
          />
          <Button type="submit">Add rule</Button>
        </form>
      </div>
      <Failure error={action.error} />
    </Group>
  );
}

export function Permissions() {
  const refresh = useApp((state) => state.changes.grants + state.changes.services);
  const { data: grants, error } = useQuery("listGrants", [], { refresh });
  return (
    <>
      <PageHead
        title="Permissions"
        help="Reading a chat's folder is free. Edits, commands, paid calls and other people's tools ask first."
      />
      <Failure error={error} />
      <Group title="Allowed without asking">
        <div className="list">
          {grants?.length === 0 && (
            <Empty icon={ShieldCheck} title="Nothing yet">
              When a call asks in a chat, choose Remember. It will be listed here, and you can revoke it.
            </Empty>
          )}
          {grants?.map((grant) => (
            <Grant key={grant.id} grant={grant} />
          ))}
        </div>
      </Group>
      <DenyRules />
    </>
  );
}

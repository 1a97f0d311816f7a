import { Inbox } from "lucide-react";
import { useState } from "react";
import { useQuery } from "../../api/hooks";
import type { console } from "../../api/types";
import { Button } from "../../ui/Button";
import { Dialog } from "../../ui/Dialog";
import { Badge, Empty, Failure, Loading } from "../../ui/Notice";
import { ListRow } from "../settings/Page";
import { Outcome } from "./Tools";

const mostShown = 200;

function ResourceDialog({ service, resource, onClose }: { service: string; resource: console.Offering; onClose(): void }) {
  const { data, error, loading } = useQuery("readResource", [service, resource.uri ?? ""]);
  return (
    <Dialog title={resource.name} wide onClose={onClose}>
      {loading && <Loading>Reading…</Loading>}
      <Failure error={error} />
      {data && <Outcome result={data} />}
    </Dialog>
  );
}

export function Offerings({ service: { name, state }, kind }: { service: console.Service; kind: "resources" | "prompts" }) {
  const connected = state === "connected";
  const {
    data = [],
    error,
    loading,
  } = useQuery(kind === "resources" ? "listResources" : "listPrompts", [name], { skip: !connected });
  const [reading, setReading] = useState<console.Offering>();
  if (loading) return <Loading>Asking the service…</Loading>;
  if (error) return <Failure error={error} />;
  if (data.length === 0)
    return (
      <Empty icon={Inbox} title={`No ${kind}`}>
        {connected ? "This service offers none." : "They can be listed once the service has connected."}
      </Empty>
    );
  return (
    <div className="group">
      <p className="help">
        {kind === "resources" ? "Type @ in a chat to attach one." : "Type / in a chat to run one."}{" "}
        {data.length > mostShown && `The first ${mostShown} of ${data.length} are shown.`}
      </p>
      <div className="list">
        {data.slice(0, mostShown).map((each, i) => (
          <ListRow key={i} title={each.name} help={[each.description, each.uri].filter(Boolean).join(" · ")}>
            {each.template ? (
              <Badge>template</Badge>
            ) : (
              each.uri && (
                <Button aria-label={`Read ${each.name}`} onClick={() => setReading(each)}>
                  Read
                </Button>
              )
            )}
          </ListRow>
        ))}
      </div>
      {reading && <ResourceDialog service={name} resource={reading} onClose={() => setReading(undefined)} />}
    </div>
  );
}

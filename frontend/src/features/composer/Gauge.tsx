import { useQuery } from "../../api/hooks";
import type { conversation } from "../../api/types";
import { openSettings, useApp } from "../../state/app";
import { Button } from "../../ui/Button";
import { compact, cost, plural } from "../../ui/format";
import { Popover } from "../../ui/Menu";
import { useSetup } from "./useSetup";

export function Gauge({ chatId, draft }: { chatId: string; draft: conversation.Draft }) {
  const { setup } = useSetup(chatId);
  const chat = useApp((state) => (chatId ? state.view?.chat : undefined));
  const changes = useApp((state) => state.changes.services + state.changes.config);
  const { data: gauge } = useQuery("gauge", [chatId, setup], {
    refresh: `${chat?.head} ${changes}`,
    delay: 200,
    skip: !setup.model,
  });
  const { data: typed = 0 } = useQuery("countTokens", [setup.model, draft.text], { delay: 150, skip: !draft.text });
  if (!gauge || !setup.model) return <div className="gauge-line" />;

  const drafted = (draft.text ? typed : 0) + draft.attachments.reduce((sum, each) => sum + each.tokens, 0);
  const parts = Object.entries({ Instructions: gauge.instructions, Tools: gauge.tools, History: gauge.history, Draft: drafted });
  const used = parts.reduce((sum, [, tokens]) => sum + tokens, 0);
  const bar = (
    <span className="gauge-bar" aria-hidden>
      {parts.map(([name, tokens], i) => (
        <span key={name} className={`series-${i}`} style={{ width: `${(100 * tokens) / gauge.window}%` }} />
      ))}
    </span>
  );
  const blind = !gauge.vision && draft.attachments.some((each) => each.mime.startsWith("image/"));
  return (
    <div className="gauge-line">
      <span className={blind ? "grow text-danger" : "grow"} role="status">
        {blind
          ? "This model takes only text. Remove the image, or pick another model."
          : drafted > 0 && `Draft: ${plural(drafted, "token")}`}
      </span>
      <Popover
        label="Context"
        align="end"
        trigger={
          <Button variant="quiet">
            {bar} {compact(used)} of {compact(gauge.window)} tokens
          </Button>
        }
      >
        <div className="stack gauge-detail">
          <strong>Context: {Math.round((100 * used) / gauge.window)}% full</strong>
          {bar}
          <dl>
            {parts.map(([name, tokens], i) => (
              <div key={name}>
                <dt>
                  <span className={`dot series-${i}`} /> {name}
                </dt>
                <dd>{tokens.toLocaleString("en")}</dd>
              </div>
            ))}
          </dl>
          <p className="help">
            {gauge.windowKnown
              ? "Near the limit, older turns are summarised."
              : "This model's limit is unknown, so a small one is assumed. Set it in Settings > Models."}
          </p>
        </div>
      </Popover>
      <Button variant="quiet" title="This chat's cost so far" onClick={() => openSettings("usage")}>
        {cost(chat?.cost ?? 0, chat?.unpriced ?? false)}
      </Button>
    </div>
  );
}

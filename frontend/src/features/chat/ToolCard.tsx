import { Ban, Check, ChevronRight, CircleAlert, CircleDashed, CircleHelp } from "lucide-react";
import { useState } from "react";
import type { chat } from "../../api/types";
import { useApp } from "../../state/app";
import { Button, CopyButton, Spinner } from "../../ui/Button";
import { compact, duration } from "../../ui/format";
import { hostOf, Link } from "../../ui/Link";
import { Badge } from "../../ui/Notice";
import { indented, Pre } from "../../ui/Text";
import { saveStored, StoredDialog, StoredImage } from "./Stored";

/** The argument values, on one line. */
function gist(args: string): string {
  try {
    const values = Object.values(JSON.parse(args) as object);
    return values.map((value) => (typeof value === "string" ? value : JSON.stringify(value)).slice(0, 160)).join("  ·  ");
  } catch {
    return args.slice(0, 160);
  }
}

function Outcome({ result, active, started }: { result?: chat.Result; active: boolean; started: boolean }) {
  if (result?.refused) return <Ban role="img" aria-label="Refused" className="text-warning" />;
  if (result?.isError) return <CircleAlert role="img" aria-label="Failed" className="text-danger" />;
  if (result) return <Check role="img" aria-label="Done" className="text-good" />;
  if (!active) return <CircleHelp role="img" aria-label="Outcome unknown" />;
  return started ? <Spinner /> : <CircleDashed role="img" aria-label="Waiting" />;
}

export function ResultBody({ result }: { result: chat.Result }) {
  const [whole, setWhole] = useState(false);
  const { uri } = result;
  return (
    <>
      <div className="label-row">
        <span className="grow">{uri ? "Preview sent to the model" : "Result"}</span>
        {uri && (
          <Button variant="quiet" onClick={() => setWhole(true)}>
            See all
          </Button>
        )}
        {uri && (
          <Button variant="quiet" onClick={() => void saveStored(uri)}>
            Save…
          </Button>
        )}
        <CopyButton text={result.text} label="Copy result" />
      </div>
      {result.text && <Pre text={indented(result.text)} label="Result" />}
      {whole && uri && <StoredDialog uri={uri} onClose={() => setWhole(false)} />}
    </>
  );
}

interface ToolCardProps {
  chatId: string;
  call: chat.Call;
  result?: chat.Result;
  active: boolean;
  usage: string;
}

export function ToolCard({ chatId, call, result, active, usage }: ToolCardProps) {
  const live = useApp((state) => (active && !result ? state.live[chatId]?.calls[call.id] : undefined));
  const [open, setOpen] = useState(false);
  const args = call.input || call.arguments;
  const service = result?.service ?? call.service;
  const saved = (result?.rawTokens ?? 0) - (result?.tokens ?? 0);
  return (
    <div className="tool">
      <button type="button" className="tool-head" aria-expanded={open} onClick={() => setOpen(!open)}>
        <Outcome result={result} active={active} started={live !== undefined} />
        <strong>{result?.tool ?? call.tool ?? call.name}</strong>
        {service && <Badge>{service === "builtin" ? "built in" : service}</Badge>}
        <span className="clip grow gist">{gist(args)}</span>
        {saved > 0 && <Badge tone="good">{compact(saved)} tokens saved</Badge>}
        <span className="tool-cost">
          {result ? !result.refused && `${duration(result.millis ?? 0)} · ${compact(result.tokens ?? 0)} tokens` : live?.progress}
        </span>
        <ChevronRight className="chevron" aria-hidden />
      </button>
      {open ? (
        <div className="tool-body">
          <div className="label-row">
            <span className="grow">Arguments</span>
            <CopyButton text={args} label="Copy arguments" />
          </div>
          <Pre text={indented(args)} label="Arguments" />
          {result ? (
            <ResultBody result={result} />
          ) : (
            !active && <p className="help">No result was recorded, so this call may or may not have run.</p>
          )}
          <p className="usage">Requested by {usage}</p>
        </div>
      ) : (
        result &&
        !result.sources &&
        result.text && (
          <p className={result.isError && !result.refused ? "tool-peek clip text-danger" : "tool-peek clip"}>
            {result.text.slice(0, 300)}
          </p>
        )
      )}
      {live?.output && (
        <div className="tool-output" tabIndex={0} role="group" aria-label="Live output">
          <pre>{live.output}</pre>
        </div>
      )}
      {result?.images && (
        <div className="tool-extra row wrap">
          {result.images.map((file, i) => (
            <StoredImage key={i} file={file} />
          ))}
        </div>
      )}
      {result?.sources && (
        <div className="tool-extra sources">
          {result.sources.map((source, i) => (
            <Link key={i} url={source.url} className="source">
              <span className="clip">{source.title || source.url}</span>
              <small className="clip">{hostOf(source.url)}</small>
            </Link>
          ))}
        </div>
      )}
    </div>
  );
}

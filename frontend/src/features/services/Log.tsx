import { useEffect, useState } from "react";
import { call } from "../../api/bridge";
import type { service } from "../../api/types";
import { CopyButton } from "../../ui/Button";
import { Segments, SearchInput } from "../../ui/Fields";

const kept = 2000;
const mostShown = 400;
const pollMillis = 500;

const timeOf = (entry: service.LogEntry) => new Date(entry.time).toLocaleTimeString("en-GB");

/** Follows a service's log for as long as it is on screen. */
function useLog(name: string): service.LogEntry[] {
  const [entries, setEntries] = useState<service.LogEntry[]>([]);
  useEffect(() => {
    let last = 0;
    let showing = true;
    const poll = async () => {
      const fresh = await call("serviceLog", name, last);
      if (!showing) return;
      last = fresh.at(-1)?.number ?? last;
      if (fresh.length > 0) setEntries((old) => [...old, ...fresh].slice(-kept));
      setTimeout(() => void poll(), pollMillis);
    };
    void poll();
    return () => {
      showing = false;
    };
  }, [name]);
  return entries;
}

export function Log({ name }: { name: string }) {
  const entries = useLog(name);
  const [view, setView] = useState("log");
  const [filter, setFilter] = useState("");
  const matching = entries.filter(
    ({ kind, text }) =>
      (kind === "sent" || kind === "received") === (view === "traffic") && text.toLowerCase().includes(filter.toLowerCase()),
  );
  return (
    <div className="group">
      <div className="row">
        <Segments
          label="What to show"
          value={view}
          onValue={setView}
          options={[
            ["log", "Output"],
            ["traffic", "Protocol traffic"],
          ]}
        />
        <SearchInput
          className="grow"

          label="Search the log"
          placeholder="Search"

          value={filter}
          onValue={setFilter}
        />
        <CopyButton
          label="Copy the log"
          text={matching.map((entry) => `${timeOf(entry)} ${entry.kind} ${entry.text}`).join("\n")}
        />
      </div>
      <div className="box log" role="log" aria-label="Log" tabIndex={0}>
        <div className="grow">
          {matching.length === 0 && (
            <p className="side-hint">
              {filter
                ? "Nothing matches. Try another word."
                : "Nothing yet. New lines appear here as they come, with secrets masked."}
            </p>
          )}
          {matching.slice(-mostShown).map((entry) => (
            <div key={entry.number} className="log-line">
              <span>{timeOf(entry)}</span>
              <span>{entry.kind}</span>
              <span>{entry.text}</span>
            </div>
          ))}
        </div>
      </div>
    </div>
  );
}

import { ChartColumn, FileDown } from "lucide-react";
import { useState } from "react";
import { call } from "../../api/bridge";
import { useAction, useQuery } from "../../api/hooks";
import type { usage } from "../../api/types";
import { act, toast, useApp } from "../../state/app";
import { Button } from "../../ui/Button";
import { Segments, TextField } from "../../ui/Fields";
import { compact, cost, dollars, plural } from "../../ui/format";
import { Empty, Failure } from "../../ui/Notice";
import { Group, PageHead } from "./Page";

const costOf = (row: usage.Row) => cost(row.cost, row.unpriced > 0);
const dayName = (day = "") => new Date(`${day}T12:00`).toLocaleDateString(undefined, { month: "short", day: "numeric" });

function Days({ days, measure, format }: { days: usage.Row[]; measure(row: usage.Row): number; format(value: number): string }) {
  const peak = Math.max(...days.map(measure));
  return (
    <div className="list padded" role="img" aria-label={`Usage by day. The highest is ${format(peak)}.`}>
      <div>
        <div className="axis">{format(peak)}</div>
        <div className="columns">
          {days.map((day) => (
            <div key={day.day} title={`${dayName(day.day)}: ${compact(day.input + day.output)} tokens, ${costOf(day)}`}>
              <span style={{ height: `${(100 * measure(day)) / (peak || 1)}%` }} />
            </div>
          ))}
        </div>
        <div className="axis">
          <span>{dayName(days[0]?.day)}</span> <span>Today</span>
        </div>
      </div>
    </div>
  );
}

function Bars({
  title,
  rows,
  measure,
  describe,
}: {
  title: string;
  rows: usage.Row[];
  measure(row: usage.Row): number;
  describe(row: usage.Row): string;
}) {
  const peak = Math.max(...rows.map(measure)) || 1;
  if (rows.length === 0) return null;
  return (
    <Group title={title}>
      <div className="list">
        {rows.map((row) => (
          <div key={row.model ?? row.service} className="list-row bar-row">
            <span className="clip">{row.model ?? row.service}</span>
            <span className="bar" style={{ width: `${(100 * measure(row)) / peak}%` }} />
            <span className="facts">{describe(row)}</span>
          </div>
        ))}
      </div>
    </Group>
  );
}

function Limits() {
  const saved = useApp((state) => state.overview.general.limits);
  const [chat, setChat] = useState(String(saved.chat || ""));
  const [day, setDay] = useState(String(saved.day || ""));
  const action = useAction();
  const money = { type: "number", min: 0, step: "any", placeholder: "No limit" };
  return (
    <Group
      title="Spending limits"
      help="A chat pauses before a request could pass a limit. Only models with a known price count."
    >
      <form
        className="list padded"
        onSubmit={(event) => {
          event.preventDefault();
          action.run(() =>
            call("setLimits", { chat: Number(chat), day: Number(day) }).then(() => toast({ text: "Limits saved." })),
          );
        }}
      >
        <div className="stack">
          <div className="fields">
            <TextField label="For a chat ($)" {...money} value={chat} onValue={setChat} />
            <TextField label="For a day ($)" {...money} value={day} onValue={setDay} />
          </div>
          <Failure error={action.error} />
          <Button type="submit">Save limits</Button>
        </div>
      </form>
    </Group>
  );
}

export function Usage() {
  const [days, setDays] = useState("30");
  const [unit, setUnit] = useState("");
  const refresh = useApp((state) => state.changes.turns);
  const { data: report, error } = useQuery("usage", [Number(days)], { refresh });
  const shownUnit = unit || (report?.total.cost ? "cost" : "tokens");
  const measure = (row: usage.Row) => (shownUnit === "cost" ? row.cost : row.input + row.output);
  const total = report?.total;
  return (
    <>
      <PageHead
        title="Usage"
        help="By the providers' own figures."
        actions={
          <>
            <Segments
              label="Period"
              value={days}
              onValue={setDays}
              options={[
                ["7", "7 days"],
                ["30", "30 days"],
                ["90", "90 days"],
              ]}
            />
            <Button
              icon={FileDown}
              onClick={() => void act("exportUsage", Number(days)).then((path) => path && toast({ text: `Saved to ${path}` }))}
            >
              Export CSV
            </Button>
          </>
        }
      />
      <Failure error={error} />
      {total?.requests === 0 && (
        <div className="list">
          <Empty icon={ChartColumn} title="Nothing used in this period">
            Send a message, and its tokens and cost will show here.
          </Empty>
        </div>
      )}
      {report && total && total.requests > 0 && (
        <>
          <dl className="stats">
            {Object.entries({
              Cost: costOf(total),
              "Tokens in and out": `${compact(total.input)} / ${compact(total.output)}`,
              "Read from cache": `${Math.round((100 * total.cached) / (total.input || 1))}%`,
              "Saved by previews": compact(total.savedTokens),
            }).map(([label, value]) => (
              <div key={label} className="stat">
                <dt>{label}</dt>
                <dd>{value}</dd>
              </div>
            ))}
          </dl>
          <Group
            title="By day"
            actions={
              <Segments
                label="Unit"
                value={shownUnit}
                onValue={setUnit}
                options={[
                  ["cost", "Cost"],
                  ["tokens", "Tokens"],
                ]}
              />
            }
          >
            <Days days={report.days} measure={measure} format={shownUnit === "cost" ? dollars : (n) => `${compact(n)} tokens`} />
          </Group>
          <Bars
            title="By model"
            rows={report.models}
            measure={measure}
            describe={(row) => `${plural(row.requests, "request")} · ${compact(row.input + row.output)} tokens · ${costOf(row)}`}
          />
          <Bars
            title="By service"
            rows={report.services}
            measure={(row) => row.resultTokens}
            describe={(row) =>
              `${plural(row.calls, "call")} · ${compact(row.resultTokens)} tokens sent · ${compact(row.savedTokens)} saved`
            }
          />
        </>
      )}
      <Limits />
    </>
  );
}

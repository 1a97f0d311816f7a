import type { approval, events } from "../api/types";

export interface LiveCall {
  progress: string;
  output: string;
}

/** What a running chat has that is not saved yet. */
export interface Live {
  text: string;
  reasoning: string;
  status: string;
  calls: Record<string, LiveCall>;
  requests: approval.Request[];
}

const idle: Live = { text: "", reasoning: "", status: "", calls: {}, requests: [] };
const outputTail = 16_000;

export function advance(live: Live | undefined, event: events.Event): Live | undefined {
  if (event.type === "started") return idle;
  if (!live || event.type === "done") return undefined;
  const { text = "", callId = "" } = event;
  const call = live.calls[callId] ?? { progress: "", output: "" };
  switch (event.type) {
    case "text":
      return { ...live, status: "", text: live.text + text };
    case "reasoning":
      return { ...live, status: "", reasoning: live.reasoning + text };
    case "status":
      return { ...live, status: text, text: "", reasoning: "" };
    case "message":
      return event.message?.role === "tool" ? live : idle;
    case "call":
      return { ...live, calls: { ...live.calls, [callId]: { ...call, progress: text } } };
    case "output":
      return { ...live, calls: { ...live.calls, [callId]: { ...call, output: (call.output + text).slice(-outputTail) } } };
    case "request":
      return event.request ? { ...live, requests: [...live.requests, event.request] } : live;
    case "answered":
      return { ...live, requests: live.requests.filter((request) => request.id !== event.request?.id) };
    default:
      return live;
  }
}

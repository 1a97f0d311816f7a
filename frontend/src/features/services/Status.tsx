import { useEffect, useState } from "react";
import { call } from "../../api/bridge";
import { useAction } from "../../api/hooks";
import type { console } from "../../api/types";
import { act } from "../../state/app";
import { Button, Spinner } from "../../ui/Button";
import { Badge, CommandLine, Failure, Notice, type Tone } from "../../ui/Notice";
import type { ServiceActions } from "./actions";

const states: Record<string, [label: string, tone: Tone] | undefined> = {
  connecting: ["Connecting", "neutral"],
  connected: ["Connected", "good"],
  reconnecting: ["Reconnecting", "warning"],
  "needs-login": ["Needs login", "warning"],
  "needs-setup": ["Needs setup", "neutral"],
  error: ["Error", "danger"],
  disabled: ["Disabled", "neutral"],
};

export function StateBadge({ state }: { state: string }) {
  const [label, tone] = states[state] ?? [state, "neutral"];
  return (
    <Badge tone={tone}>
      {state.endsWith("connecting") && <Spinner />}
      {label}
    </Badge>
  );
}

function Countdown({ until }: { until: number }) {
  const [now, setNow] = useState(Date.now);
  useEffect(() => {
    const timer = setInterval(() => setNow(Date.now()), 250);
    return () => clearInterval(timer);
  }, []);
  return until > now ? `starts in ${Math.ceil((until - now) / 1000)} s` : "is under way";
}

function Login({ name }: { name: string }) {
  const action = useAction();
  return (
    <>
      <Notice
        tone="warning"
        actions={
          <Button variant="primary" onClick={() => action.run(() => call("login", name))}>
            Log in
          </Button>
        }
      >
        {action.busy ? "Finish logging in with your browser." : "This service wants you to log in. Your browser will open."}
      </Notice>
      <Failure error={action.error} />
    </>
  );
}

export function needsAttention({ state, progress, embedded }: console.Service, inList: boolean): boolean {
  if (state === "connecting") return !inList || Boolean(progress);
  return state !== "connected" && state !== "disabled" && !(inList && embedded && state === "needs-setup");
}

/** What is happening or wrong, in one sentence, with the button that moves it on. */
export function Attention({ service, actions }: { service: console.Service; actions: ServiceActions }) {
  const { name, state, diagnosis, error, attempt, nextRetry, progress } = service;
  const retry = (label: string) => <Button onClick={() => void act("restartService", name)}>{label}</Button>;
  if (state === "connecting") {
    return (
      <Notice actions={<Button onClick={() => void act("cancelService", name)}>Cancel</Button>}>
        {progress ? `Starting. A first download can take a while.\n${progress}` : "Starting…"}
      </Notice>
    );
  }
  if (state === "reconnecting") {
    return (
      <Notice tone="warning" actions={retry("Retry now")}>
        Attempt {attempt ?? 1} <Countdown until={nextRetry ?? 0} />. {diagnosis?.summary ?? error}
      </Notice>
    );
  }
  if (state === "needs-login" && diagnosis?.action !== "edit") return <Login name={name} />;
  const fix =
    diagnosis?.action === "environment" ? (
      <Button onClick={actions.checkEnvironment}>Check environment</Button>
    ) : (
      <Button onClick={() => actions.edit(name)}>{service.embedded ? "Set up" : "Edit"}</Button>
    );
  return (
    <>
      <Notice
        tone={state === "error" ? "danger" : "neutral"}
        actions={
          <>
            {fix} {!service.embedded && retry("Retry")}
          </>
        }
      >
        {diagnosis?.summary ?? error}
      </Notice>
      {diagnosis?.command && <CommandLine text={diagnosis.command} />}
    </>
  );
}

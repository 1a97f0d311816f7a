import { KeyRound, MonitorCheck, Plug, Plus } from "lucide-react";
import { useState } from "react";
import logo from "../../../../build/icons/tokeny.svg";
import { useQuery } from "../../api/hooks";
import type { settings } from "../../api/types";
import { openSettings, useApp } from "../../state/app";
import { Button } from "../../ui/Button";
import { deferred } from "../../ui/deferred";
import { plural } from "../../ui/format";
import { Loading } from "../../ui/Notice";

const ProviderDialog = deferred(() => import("../settings/ProviderDialog"));

function FirstRun({ onConnect }: { onConnect(provider: settings.Provider | "new"): void }) {
  const { data: found, loading, reload } = useQuery("detectProviders", []);
  return (
    <>
      <h1>Welcome to Tokeny</h1>
      <p className="lead">Connect a model to start. There is no account, and chats are saved on this computer.</p>
      <div className="list first-run">
        {loading && <Loading>Looking for a model on this computer…</Loading>}
        {!loading &&
          found?.map(({ name, label, type, baseUrl, local, models, keyVariable }) => (
            <div key={name} className="list-row">
              {local ? <MonitorCheck aria-hidden /> : <KeyRound aria-hidden />}
              <div className="grow">
                <strong>{label}</strong>
                <p className="help">
                  {local
                    ? `Running on this computer, with ${plural(models?.length ?? 0, "model")}`
                    : `A key is in ${keyVariable}`}
                </p>
              </div>
              <Button
                variant="primary"
                onClick={() => onConnect({ name, type, baseUrl, apiKey: local ? "" : "${" + keyVariable + "}" })}
              >
                Use {label}
              </Button>
            </div>
          ))}
        {!loading && !found?.length && (
          <div className="list-row">
            <MonitorCheck aria-hidden />
            <div className="grow">
              <strong>On this computer</strong>
              <p className="help">Ollama, LM Studio and llama.cpp are not running.</p>
            </div>
            <Button onClick={reload}>Look again</Button>
          </div>
        )}
        <div className="list-row">
          <Plus aria-hidden />
          <div className="grow">
            <strong>With a key or an address</strong>
            <p className="help">OpenAI, Anthropic, Google, OpenRouter and more</p>
          </div>
          <Button variant={found?.length ? undefined : "primary"} onClick={() => onConnect("new")}>
            Connect a model
          </Button>
        </div>
      </div>
    </>
  );
}

export function Welcome() {
  const hasModel = useApp((state) => Boolean(state.setup.model || state.overview.model));
  const [connecting, setConnecting] = useState<settings.Provider | "new">();
  return (
    <div className="welcome">
      <img src={logo} alt="" />
      {hasModel ? (
        <>
          <h1>What shall we work on?</h1>
          <p className="lead">Tokeny can read and edit files, run commands and search the web.</p>
          <Button variant="quiet" icon={Plug} onClick={() => openSettings("services")}>
            Add more tools with MCP services
          </Button>
        </>
      ) : (
        <FirstRun onConnect={setConnecting} />
      )}
      {connecting && (
        <ProviderDialog
          provider={connecting === "new" ? undefined : connecting}
          testAtOnce
          onClose={() => setConnecting(undefined)}
        />
      )}
    </div>
  );
}

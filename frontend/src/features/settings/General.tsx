import { useState } from "react";
import { useQuery } from "../../api/hooks";
import { act, toast, useApp } from "../../state/app";
import { Button } from "../../ui/Button";
import { Segments, SwitchField } from "../../ui/Fields";
import { modifierKey } from "../../ui/format";
import { CommandLine } from "../../ui/Notice";
import { Group, ListRow, PageHead } from "./Page";

const shortcuts = Object.entries({
  N: "New chat",
  K: "Search",
  ",": "Settings",
  ".": "Stop",
  "[": "Previous chat",
  "]": "Next chat",
});

function Instructions({ saved }: { saved: string }) {
  const [text, setText] = useState(saved);
  const save = async () => {
    if (text !== saved && (await act("setInstructions", text)) !== undefined) toast({ text: "Instructions saved." });
  };
  return (
    <textarea
      aria-label="Custom instructions"
      rows={4}
      placeholder="For example: Answer in British English. I write Go and TypeScript."
      value={text}
      onChange={(event) => setText(event.target.value)}
      onBlur={() => void save()}
    />
  );
}

function Gateway() {
  const allowActions = useApp((state) => state.overview.general.gateway.allowActions);
  const { data: snippets } = useQuery("gatewaySnippets", []);
  const [format, setFormat] = useState("json");
  return (
    <Group
      title="Use your services from another app"
      help="Paste this into the other app's MCP settings. It gets every enabled service through three small tools."
      actions={
        <Segments
          label="App"
          value={format}
          onValue={setFormat}
          options={[
            ["json", "Claude, Cursor"],
            ["toml", "Codex"],
          ]}
        />
      }
    >
      <CommandLine text={snippets?.[format] ?? ""} />
      <div className="list padded">
        <SwitchField
          label="Allow embedded actions there"
          help="Those that write, run or cost money. The other app cannot tell them from reads."
          checked={allowActions}
          onChecked={(on) => void act("setGateway", { allowActions: on })}
        />
      </div>
    </Group>
  );
}

export function General() {
  const { general, configDir, dataDir, version } = useApp((state) => state.overview);
  return (
    <>
      <PageHead title="General" />
      <div className="list">
        <ListRow title="Theme">
          <Segments
            label="Theme"
            value={general.theme}
            onValue={(theme) => void act("setTheme", theme)}
            options={[
              ["system", "System"],
              ["light", "Light"],
              ["dark", "Dark"],
            ]}
          />
        </ListRow>
        <ListRow title="Data folder" help={dataDir}>
          <Button aria-label="Open the data folder" onClick={() => void act("openFolder", dataDir)}>
            Open
          </Button>
        </ListRow>
        <ListRow title="Settings folder" help={configDir}>
          <Button aria-label="Open the settings folder" onClick={() => void act("openFolder", configDir)}>
            Open
          </Button>
        </ListRow>
        <ListRow title="Shortcuts" help={shortcuts.map(([key, label]) => `${label}: ${modifierKey}${key}`).join("  ·  ")} />
        <ListRow title="Version" help={`Tokeny ${version}`} />
      </div>
      <Group title="Custom instructions" help="Followed in every chat, together with the AGENTS.md of the chat's folder.">
        <Instructions key={general.instructions} saved={general.instructions} />
      </Group>
      <Gateway />
    </>
  );
}

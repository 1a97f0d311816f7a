import { createRoot } from "react-dom/client";
import { messageOf } from "./api/bridge";
import { App } from "./App";
import { start } from "./state/start";
import "./styles/theme.css";
import "./styles/controls.css";
import "./styles/surfaces.css";
import "./styles/overlays.css";
import "./styles/layout.css";
import "./styles/chat.css";
import "./styles/composer.css";
import "./styles/markdown.css";
import "./styles/settings.css";

const root = createRoot(document.getElementById("root") as HTMLElement);

start().then(
  () => root.render(<App />),
  (error: unknown) => root.render(<p className="fatal">Tokeny could not start: {messageOf(error)}</p>),
);

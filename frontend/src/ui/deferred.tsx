import { useEffect, useState, type ComponentType, type ReactNode } from "react";

/**
 * A component whose code loads when it is first shown, with a stand-in until then. React's own lazy holds
 * back what has loaded for 300 ms, which is longer than anything here takes.
 */
export function deferred<Props extends object>(
  load: () => Promise<{ default: ComponentType<Props> }>,
  standIn?: (props: Props) => ReactNode,
): ComponentType<Props> {
  let loaded: ComponentType<Props> | undefined;
  return function Deferred(props: Props) {
    const [Component, setComponent] = useState(() => loaded);
    useEffect(() => {
      if (!Component) void load().then((module) => setComponent(() => (loaded = module.default)));
    }, [Component]);
    return Component ? <Component {...props} /> : standIn?.(props);
  };
}

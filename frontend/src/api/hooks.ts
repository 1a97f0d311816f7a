import { useCallback, useEffect, useState } from "react";
import { call, messageOf, type Args, type Reply } from "./bridge";
import type { Commands } from "./types";

export interface Query<T> {
  data?: T;
  error?: string;
  loading: boolean;
  reload(): void;
}

interface QueryOptions {
  /** Asks again whenever this changes. */
  refresh?: unknown;
  /** Waits this many milliseconds for the arguments to settle. */
  delay?: number;
  skip?: boolean;
}

/** Reads from Go. The last reply stays on screen until the next one arrives. */
export function useQuery<Name extends keyof Commands>(
  name: Name,
  args: Args<Name>,
  options: QueryOptions = {},
): Query<Reply<Name>> {
  const { refresh, delay = 0, skip = false } = options;
  const [state, setState] = useState<{ data?: Reply<Name>; error?: string; answered?: string }>({});
  const [attempt, setAttempt] = useState(0);
  const encoded = JSON.stringify(args);
  const question = `${attempt} ${encoded}`;
  useEffect(() => {
    if (skip) return;
    let wanted = true;
    const ask = () =>
      call(name, ...(JSON.parse(encoded) as Args<Name>)).then(
        (data) => wanted && setState({ data, answered: question }),
        (error: unknown) => wanted && setState({ error: messageOf(error), answered: question }),
      );
    const timer = delay ? setTimeout(ask, delay) : void ask();
    return () => {
      wanted = false;
      clearTimeout(timer);
    };
  }, [name, encoded, question, refresh, delay, skip]);
  const reload = useCallback(() => setAttempt((n) => n + 1), []);
  return { data: state.data, error: state.error, loading: !skip && state.answered !== question, reload };
}

export interface Action {
  busy: boolean;
  error?: string;
  run(work: () => Promise<unknown>): void;
  clear(): void;
}

/** Runs a change whose failure is shown in place. */
export function useAction(): Action {
  const [state, setState] = useState<{ busy: boolean; error?: string }>({ busy: false });
  const run = useCallback((work: () => Promise<unknown>) => {
    setState({ busy: true });
    work().then(
      () => setState({ busy: false }),
      (error: unknown) => setState({ busy: false, error: messageOf(error) }),
    );
  }, []);
  const clear = useCallback(() => setState((old) => (old.error ? { busy: old.busy } : old)), []);
  return { ...state, run, clear };
}

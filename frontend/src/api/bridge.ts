// The only file that talks to Go.
import type { Commands, doctor, events } from "./types";

interface Wails {
  go: { main: { Bridge: { Call(name: string, args: string): Promise<string> } } };
  runtime: {
    EventsOn(name: string, listener: (data: string) => void): () => void;
    OnFileDrop(listener: (x: number, y: number, paths: string[]) => void, useDropTarget: boolean): void;
    OnFileDropOff(): void;
  };
}

const wails = window as unknown as Wails;

export type Args<Name extends keyof Commands> = Parameters<Commands[Name]>;
export type Reply<Name extends keyof Commands> = ReturnType<Commands[Name]>;

export async function call<Name extends keyof Commands>(name: Name, ...args: Args<Name>): Promise<Reply<Name>> {
  return JSON.parse(await wails.go.main.Bridge.Call(name, JSON.stringify(args))) as Reply<Name>;
}

export function onEvents(listener: (batch: events.Event[]) => void): void {
  wails.runtime.EventsOn("events", (data) => listener(JSON.parse(data) as events.Event[]));
}

export function onMenu(listener: (action: string) => void): () => void {
  return wails.runtime.EventsOn("menu", listener);
}

export function onRuntime(listener: (row: doctor.Row) => void): () => void {
  return wails.runtime.EventsOn("runtime", (data) => listener(JSON.parse(data) as doctor.Row));
}

export function onFileDrop(listener: (paths: string[]) => void): () => void {
  wails.runtime.OnFileDrop((_x, _y, paths) => listener(paths), false);
  return () => wails.runtime.OnFileDropOff();
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

/** 950, 12.4k, 1.2M */
export function compact(n: number): string {
  if (n < 1000) return String(Math.round(n));
  const [value, unit] = n < 999_500 ? [n / 1000, "k"] : [n / 1_000_000, "M"];
  return value.toFixed(value < 100 ? 1 : 0).replace(/\.0$/, "") + unit;
}

export function dollars(usd: number): string {
  if (usd > 0 && usd < 0.0001) return "<$0.0001";
  return "$" + usd.toFixed(usd === 0 || usd >= 1 ? 2 : usd >= 0.01 ? 3 : 4);
}

/** A sum that leaves out requests whose price is unknown never reads as their whole cost. */
export function cost(usd: number, unpriced: boolean): string {
  if (!unpriced) return dollars(usd);
  return usd > 0 ? `${dollars(usd)} + unknown` : "Cost unknown";
}

export function duration(millis: number): string {
  if (millis < 1000) return `${Math.max(millis, 1)} ms`;
  return millis < 60_000
    ? `${(millis / 1000).toFixed(1)} s`
    : `${Math.floor(millis / 60_000)} min ${Math.round((millis % 60_000) / 1000)} s`;
}

export function plural(n: number, noun: string): string {
  return `${n.toLocaleString("en")} ${noun}${n === 1 ? "" : "s"}`;
}

export function baseName(path: string): string {
  return path.split(/[\\/]/).filter(Boolean).at(-1) ?? path;
}

/** The model's own name, without its provider. */
export function modelName(ref: string): string {
  return ref.slice(ref.indexOf("/") + 1);
}

export const modifierKey = navigator.userAgent.includes("Mac") ? "⌘" : "Ctrl+";

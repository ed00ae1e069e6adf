import { ConfigError } from "../../config/config-error.ts";

/** Splits at the first `=`. The message never repeats the option, which may hold a secret. */
export function splitPair(option: string, usage: string): [key: string, value: string] {
  const at = option.indexOf("=");
  if (at < 1) throw new ConfigError(usage);
  return [option.slice(0, at), option.slice(at + 1)];
}

/** A value is text, which settings that are numbers or flags accept too, unless it is a JSON list or object. */
export function readSettings(flag: string, options: readonly string[]): Record<string, unknown> {
  const pairs = options.map((option) => splitPair(option, `${flag} is written KEY=VALUE`));
  return Object.fromEntries(pairs.map(([key, value]) => [key, /^[[{]/.test(value) ? jsonOrText(value) : value]));
}

export function jsonOrText(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return text;
  }
}

import { normaliseZone } from "../../../connectors/values/dates/zone.ts";
import { offsetLabel } from "./clock.ts";

/** Browsers list some zones by the names that their cities once had. */
const NEWER_NAMES: Readonly<Record<string, string>> = {
  "Africa/Asmera": "Africa/Asmara",
  "America/Godthab": "America/Nuuk",
  "Asia/Calcutta": "Asia/Kolkata",
  "Asia/Katmandu": "Asia/Kathmandu",
  "Asia/Rangoon": "Asia/Yangon",
  "Asia/Saigon": "Asia/Ho_Chi_Minh",
  "Europe/Kiev": "Europe/Kyiv",
};

export interface ZoneChoice {
  readonly name: string;
  readonly offset: string;
  /** What it is found by. */
  readonly words: string;
}

export function currentName(zone: string): string {
  return NEWER_NAMES[zone] ?? zone;
}

function choiceOf(listed: string, now: number): ZoneChoice {
  const [name, offset] = [currentName(listed), offsetLabel(now, listed)];
  return { name, offset, words: `${name} ${listed} ${offset}`.replaceAll("_", " ").toLowerCase() };
}

export function listZones(now: number): ZoneChoice[] {
  const names = new Set(["UTC", ...Intl.supportedValuesOf("timeZone")]);
  return [...names].map((name) => choiceOf(name, now));
}

/** Those that have each word. A zone that is not listed, such as `+05:30` or `US/Eastern`, comes first as it is typed. */
export function searchZones(zones: readonly ZoneChoice[], typed: string, now: number): ZoneChoice[] {
  const words = typed.replaceAll("_", " ").toLowerCase().split(" ");
  const found = zones.filter((zone) => words.every((word) => zone.words.includes(word)));
  // Abbreviations such as IST stand for several zones.
  const own = /[/+-]/.test(typed) ? normaliseZone(typed.trim()) : undefined;
  return own && !found.some(({ name }) => name === currentName(own)) ? [choiceOf(own, now), ...found] : found;
}

import { computed } from "@preact/signals";
import { normaliseZone } from "../../../connectors/values/dates/zone.ts";
import { stored } from "../ui/stored.ts";
import { currentName } from "./zone-search.ts";

export const BROWSER_ZONE = currentName(normaliseZone(Intl.DateTimeFormat().resolvedOptions().timeZone ?? "") ?? "UTC");

/** Null follows the browser, wherever that is taken. */
const chosen = stored<string | null>("user", "time_zone", null);

/** The zone that every query is asked in, and that every time is shown in. */
export const zone = computed(() => normaliseZone(`${chosen.value ?? ""}`) ?? BROWSER_ZONE);

export const followsBrowser = computed(() => chosen.value === null);

export function chooseZone(name: string | null): void {
  chosen.change(() => name);
}

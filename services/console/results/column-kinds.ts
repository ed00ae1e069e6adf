import type { Column } from "../api/queries.ts";

export function isNumeric({ type }: Column): boolean {
  return /^(?:counter_)?(?:byte|short|integer|long|unsigned_long|(?:half_|scaled_)?float|double|decimal)$/.test(type);
}

export function isTime({ type }: Column): boolean {
  return /^(?:date|date_nanos|datetime)$/.test(type);
}

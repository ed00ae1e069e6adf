import type { Column } from "../api/queries.ts";

// By the names of ES|QL's types, and of DuckDB's in a SQL result.

export function isNumeric({ type }: Column): boolean {
  return /^(?:u?(?:tiny|small|big|huge)int|u?integer|(?:unsigned_)?long|float|double|decimal(?:\([\d, ]+\))?)$/i.test(
    type,
  );
}

export function isTime({ type }: Column): boolean {
  return /^(?:date(?:_nanos)?|timestamp[\w ]*)$/i.test(type);
}

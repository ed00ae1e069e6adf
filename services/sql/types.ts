/** What Sluice needs to know of DuckDB's types, by the names that DuckDB prints. */
export type Family = "whole" | "decimal" | "float" | "instant" | "text" | "boolean" | "other";

const WHOLE_BITS: ReadonlyMap<string, number> = new Map(
  ["TINYINT", "SMALLINT", "INTEGER", "BIGINT", "HUGEINT"].flatMap((name, at) => [
    [name, (8 << at) - 1],
    [`U${name}`, 8 << at],
  ]),
);

export const ZONED_TIMESTAMP = "TIMESTAMP WITH TIME ZONE";

export const NANOS_PER_TICK: ReadonlyMap<string, bigint> = new Map([
  ["DATE", 86_400_000_000_000n],
  ["TIMESTAMP_MS", 1_000_000n],
  ["TIMESTAMP", 1000n],
  [ZONED_TIMESTAMP, 1000n],
  ["TIMESTAMP_NS", 1n],
]);

const BITS_IN_DOUBLE = 53;

export function familyOf(type: string): Family {
  if (WHOLE_BITS.has(type)) return "whole";
  if (NANOS_PER_TICK.has(type)) return "instant";
  if (scaleOf(type) !== undefined) return "decimal";
  if (type === "FLOAT" || type === "DOUBLE") return "float";
  return type === "VARCHAR" ? "text" : type === "BOOLEAN" ? "boolean" : "other";
}

export function scaleOf(type: string): number | undefined {
  const scale = /^DECIMAL\(\d+, ?(\d+)\)$/.exec(type)?.[1];
  return scale === undefined ? undefined : Number(scale);
}

/** Whether a cast that succeeds gives the very same number or instant. Queries run in UTC. */
export function castKeepsValue(from: string, to: string): boolean {
  if (from === to) return true;
  const target = familyOf(to);
  switch (familyOf(from)) {
    case "whole":
      return (
        target === "whole" ||
        target === "decimal" ||
        (to === "DOUBLE" && (WHOLE_BITS.get(from) as number) < BITS_IN_DOUBLE)
      );
    case "decimal":
      return target === "decimal" && (scaleOf(to) as number) >= (scaleOf(from) as number);
    case "float":
      return to === "DOUBLE";
    case "instant":
      return target === "instant" && (NANOS_PER_TICK.get(to) as bigint) <= (NANOS_PER_TICK.get(from) as bigint);
    default:
      return false;
  }
}

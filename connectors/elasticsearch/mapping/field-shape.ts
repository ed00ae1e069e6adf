import type { NativeType } from "../../contract/column.ts";
import { type Sql, sql } from "../../contract/sql.ts";
import type { Caller, ClusterClient } from "../client/cluster-client.ts";
import { pathOf } from "../client/dialect.ts";
import { isObject, type Received } from "../client/json.ts";
import type { Field } from "./field.ts";
import type { IndexGroup } from "./index-group.ts";

const SAMPLED_DOCUMENTS = 500;

const NARROW_TYPES: ReadonlyMap<string, Sql> = new Map([
  ["byte", sql`TINYINT`],
  ["short", sql`SMALLINT`],
  ["float", sql`FLOAT`],
  ["half_float", sql`FLOAT`],
]);

export function nativeTypeOf({ mapped, type, dimensions, json }: Field): NativeType | undefined {
  if (json) return { type: sql`JSON` };
  const narrow = type === "dense_vector" && dimensions ? sql`FLOAT[${dimensions}]` : NARROW_TYPES.get(mapped);
  return narrow && { type: narrow };
}

/** A mapping does not say which fields hold arrays. These are the paths that do, or lie in one, in the first documents. */
export async function sampleArrays(
  { targets, filter, fields, maxPage }: IndexGroup,
  client: ClusterClient,
  caller: Caller,
): Promise<Set<string>> {
  const excludes = [...fields.values()].filter(({ type }) => type === "dense_vector").map(({ name }) => name);
  const { hits } = await client.json<{ hits: { hits: { _source?: Received }[] } }>(
    {
      purpose: "sample its documents",
      method: "POST",
      path: `${pathOf(targets)}/_search`,
      body: {
        size: Math.min(SAMPLED_DOCUMENTS, maxPage),
        query: filter,
        sort: ["_doc"],
        track_total_hits: false,
        _source: { excludes },
      },
    },
    caller,
  );
  const paths = new Set<string>();
  function visit(value: Received | undefined, path: string, inArray: boolean): void {
    if (Array.isArray(value)) for (const item of value) visit(item, path, true);
    else if (isObject(value))
      for (const [key, member] of Object.entries(value)) visit(member, path ? `${path}.${key}` : key, inArray);
    else if (inArray) paths.add(path);
  }
  for (const hit of hits.hits) visit(hit._source, "", false);
  return paths;
}

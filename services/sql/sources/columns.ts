import { LRUCache } from "lru-cache";
import { type Column, METADATA_TYPES, type Shaped, SQL_TYPES } from "../../../connectors/contract/column.ts";
import type { Database } from "../../../connectors/contract/query-context.ts";
import { joinSql, printedByDuckDb, type Sql, sql } from "../../../connectors/contract/sql.ts";
import type { Table } from "../../../connectors/contract/table.ts";
import { folded } from "../../../connectors/support/folded.ts";
import type { Compilation } from "../compilation.ts";
import { castKeepsValue, familyOf } from "../types.ts";
import { asDate } from "./day-columns.ts";
import { LateLists, mayBecomeList } from "./late-lists.ts";
import { sharedInstants } from "./shared-instants.ts";

/** A column as a statement sees it. */
export interface SqlColumn {
  readonly name: string;
  readonly type: Sql;
  /** Whether a source's values are gathered in a list. */
  readonly list: boolean;
  /** Where each table has it. In the other tables it is null. */
  readonly origins: ReadonlyMap<Table, Column>;
  /** Set for a stand-in: the columns that it is planned in the place of. */
  readonly members?: readonly SqlColumn[];
  /** Set where the tables have instants of several types: brings one value to the column's. */
  readonly sharedInstantSql?: (value: Sql, origin: Column) => Sql;
}

/** The columns of several tables, matched by name. Those of a type that Sluice cannot read are left out. */
export async function dataColumns(
  tables: readonly Table[],
  { planner, session, zone }: Pick<Compilation, "planner" | "session" | "zone">,
): Promise<SqlColumn[]> {
  const lists = LateLists.of(session.findings);
  const byName = new Map<string, Map<Table, Column>>();
  const sampled = new Set<Column>();
  const samples = await Promise.all(tables.map((table) => table.sampleLists?.()));
  for (const [at, table] of tables.entries()) {
    for (const column of zone ? table.columns.map(asDate) : table.columns) {
      if (column.type === "unsupported") continue;
      if (samples[at]?.has(column.name) || (mayBecomeList(column) && lists.has(table, column))) sampled.add(column);
      const origins = byName.get(column.name) ?? new Map<Table, Column>();
      byName.set(column.name, column.type === "null" ? origins : origins.set(table, column));
    }
  }
  let taken: Set<string> | undefined;
  const seen = new Set<string>();
  const columns: SqlColumn[] = [];
  for (const [written, origins] of byName) {
    let name = written;
    if (seen.has(folded(written)) || written === "") {
      taken ??= new Set([...byName.keys()].map(folded));
      for (let suffix = 1; taken.has(folded(name)); suffix++) name = `${written}_${suffix}`;
      taken.add(folded(name));
      session.warn(`The column [${written}] is named [${name}] in SQL, where names are not empty and ignore case`);
    }
    seen.add(folded(name));
    const shapes = [...origins.values()];
    const list = shapes.some((column) => shapeOf(column).list ?? sampled.has(column));
    const typeOf = (column: Column): Sql =>
      list && !isStored(column) ? sql`${valueType(column)}[]` : valueType(column);
    const [first] = shapes;
    // So it is for nearly all of a wide mapping's columns.
    if (first && shapes.every((column) => column.type === first.type && typeOf(column) === typeOf(first))) {
      columns.push({ name, type: typeOf(first), list, origins });
      continue;
    }
    const type = await commonType(typeGivers(origins).map(typeOf), planner.database);
    columns.push({ name, type, list, origins, ...sharedInstants(name, shapes, list, session) });
  }
  return columns;
}

/** An earlier tier's doubles are rounded to the FLOAT of the first, as its index would have them. */
function typeGivers(origins: SqlColumn["origins"]): Column[] {
  const all = [...origins.values()];
  if (all.some(({ type }) => type !== "double")) return all;
  const first = [...origins].flatMap(([{ tier }, column]) => (tier?.rank ? [] : column));
  return first.length > 0 && first.every((column) => valueType(column) === "FLOAT") ? first : all;
}

export function metadataColumn(name: string, tables: readonly Table[]): SqlColumn {
  const type = METADATA_TYPES.get(name) ?? "null";
  const list = name === "_ignored";
  const column: Column = { role: "metadata", name, type, singleValued: !list };
  const origins = new Map(tables.filter(({ metadata }) => metadata.has(name)).map((table) => [table, column]));
  return { name, type: list ? sql`${valueType(column)}[]` : valueType(column), list, origins };
}

export function shapeOf(column: Column): Shaped {
  return column.role === "data" ? column : {};
}

/** Whether it may yet turn out to be a list. */
export function isSuspect({ list, origins }: SqlColumn): boolean {
  return !list && [...origins.values()].some(mayBecomeList);
}

export function isStored(column: Column): boolean {
  return shapeOf(column).native?.stored === true;
}

/** What a scan must be asked for to give the column's values. */
export function deliveredColumn({ origins, list }: SqlColumn, table: Table): Column | undefined {
  const origin = origins.get(table);
  if (origin?.role !== "data") return origin;
  if (isStored(origin)) return { ...origin, asStored: true };
  return list && table.class !== "view" ? { ...origin, asWritten: true } : origin;
}

/** Of one value, or of the whole cell if that is stored. */
export function valueType(column: Column): Sql {
  if (column.type === "ip") return sql`VARCHAR`;
  return column.type === "_source" ? sql`JSON` : (shapeOf(column).native?.type ?? SQL_TYPES[column.type]);
}

/** The table's column, if what a source says of its values and their order also holds for what SQL sees. */
export function faithfulOrigin({ type, list, origins }: SqlColumn, table: Table): Column | undefined {
  const column = origins.get(table);
  if (!column || list || isStored(column) || column.type === "ip" || column.type === "version") return undefined;
  return familyOf(type) !== "other" && castKeepsValue(valueType(column), type) ? column : undefined;
}

/** Two wide sources may have the same pair of types in hundreds of columns. */
const commonTypes = new LRUCache<Sql, Sql>({ max: 1000 });

/** The type that UNION would give. Text takes what nothing else can. */
async function commonType(types: readonly Sql[], database: Pick<Database, "rows">): Promise<Sql> {
  const distinct = [...new Set(types)];
  if (distinct.length < 2) return distinct[0] ?? sql`VARCHAR`;
  const union = joinSql(
    distinct.map((type) => sql`SELECT NULL::${type} AS value`),
    sql`UNION ALL`,
  );
  const common =
    commonTypes.get(union) ?? printedByDuckDb(String((await database.rows(sql`DESCRIBE ${union}`))[0]?.[1]));
  commonTypes.set(union, common);
  return common;
}

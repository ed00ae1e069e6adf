import type { Column } from "../../../connectors/contract/column.ts";
import { identifier, type Sql, sql } from "../../../connectors/contract/sql.ts";
import { type Relation, ranked } from "../../engine/relation.ts";
import { MANY_ROWS } from "../../engine/result-parts.ts";
import { type KeyLink, type KeyTarget, type Step, scansOf } from "../../engine/step.ts";
import type { Division, Fetch } from "../pushdown/fetches.ts";
import type { Constant } from "../pushdown/plan.ts";
import { admitter } from "../pushdown/predicates.ts";
import type { Equality, FirstRows } from "../pushdown/read-plan.ts";
import type { SqlColumn } from "../sources/columns.ts";
import type { Reference } from "../sources/references.ts";
import { familyOf } from "../types.ts";
import { relationOf } from "./relations.ts";
import { firstRowsOf, type ScanOptions, scanStep } from "./scan-step.ts";

export interface StepOptions extends ScanOptions {
  /** For each column that the statement gives, the stand-in that it is, if it is one. */
  readonly outputs: readonly (SqlColumn | undefined)[];
}

/** A large limit on one table stands above the statement, so that the rows can be written as they come. */
export function isExport({ fetches, anyRows }: Division): boolean {
  return fetches.length === 1 && (anyRows?.count ?? 0) >= MANY_ROWS;
}

/** The fetches, and the statement over them. Its columns are named `c0`, `c1`, … */
export function toSteps(division: Division, options: StepOptions): Step {
  const { statement, references, fetches, equalities, anyRows } = division;
  const { outputs, pushdown, weighed } = options;
  const exports = pushdown && isExport(division);
  const steps = new Map(fetches.map((fetch) => [fetch.reference, fetchStep(fetch, options, exports)]));
  function apply(inputs: readonly Relation[]): Relation {
    const fetched = new Map([...steps.keys()].map((reference, at) => [reference, inputs[at]]));
    const given = new Set(references.flatMap((each) => membersIn(each, fetched.get(each))));
    const tables = references.map(
      (each) => sql`${identifier(each.placeholder)} AS NOT MATERIALIZED (${tableSql(each, fetched.get(each), given)})`,
    );
    const names = outputNames(outputs, given);
    const definitions = tables.length > 0 ? sql`WITH ${tables}` : sql``;
    // Values that each count once are ranked more quickly without their weights.
    const hasWeights = fetches.some(
      ({ summary }, at) => summary?.weight && inputs[at]?.columns.has(identifier(summary.weight.name)),
    );
    return {
      sql: sql`${definitions} SELECT * FROM (${hasWeights && weighed ? weighed : statement}) AS result(${names})`,
      columns: new Map(names.map((name) => [name, false])),
    };
  }

  // Where a fetch has a limit of its own, there is nothing left to stop.
  const limit = exports || (pushdown && !fetches.some(firstRowsOf)) ? anyRows : undefined;
  const description = "RUN the statement";
  const inputs = [...steps.values()];
  const run: Step =
    exports && limit?.addsNoRows
      ? { kind: "map", description, input: inputs[0] as Step, dropsRows: true, apply: (rows) => apply([rows]) }
      : {
          kind: "join",
          description,
          inputs,
          links: pushdown ? equalities.flatMap((equality) => linkOf(equality, steps) ?? []) : [],
          divisible: (limit?.references ?? []).flatMap((reference) => steps.get(reference) ?? []),
          expectedRows: limit?.count,
          apply,
        };
  return limit ? { kind: "limit", description: `LIMIT ${limit.count}`, input: run, count: limit.count } : run;
}

/** The members of its stand-ins that the rows have. */
function membersIn({ columns }: Reference, rows: Relation | undefined): SqlColumn[] {
  return columns.flatMap(({ members = [] }) => members.filter(({ name }) => rows?.columns.has(identifier(name))));
}

/**
 * With all its columns, so that the statement binds as it did in the plan. Those that it never reads are null. Each
 * stand-in is followed by those of its members that are `given`, which a star then takes along.
 */
function tableSql({ columns }: Reference, rows: Relation | undefined, given: ReadonlySet<SqlColumn>): Sql {
  const all = columns.flatMap((column) => [column, ...(column.members ?? []).filter((member) => given.has(member))]);
  const value = ({ name, type }: SqlColumn): Sql =>
    rows?.columns.has(identifier(name)) ? identifier(name) : sql`NULL::${type}`;
  return relationOf(all, value, rows ? sql`FROM (${rows.sql})` : sql`WHERE false`).sql;
}

/** For what the statement gives over such tables. A column's name tells its place in the result. */
function outputNames(outputs: StepOptions["outputs"], given: ReadonlySet<SqlColumn>): Sql[] {
  const names: Sql[] = [];
  let place = 0;
  for (const standIn of outputs) {
    names.push(standIn ? sql`stand_in${place}` : sql`c${place++}`);
    for (const member of standIn?.members ?? []) {
      if (given.has(member)) names.push(sql`c${place}`);
      place++;
    }
  }
  return names;
}

function fetchStep(fetch: Fetch, options: ScanOptions, exports: boolean): Step {
  const scans = fetch.reference.tables.map((table) => scanStep(fetch, table, options));
  const input: Step =
    scans.length === 1 ? (scans[0] as Step) : { kind: "union", description: "UNION by name", inputs: scans };
  const first = options.pushdown && !exports ? firstRowsOf(fetch) : undefined;
  return first ? firstRowsStep(input, first) : input;
}

export function firstRowsStep(input: Step, { count, order }: FirstRows): Step {
  if (order.length === 0) return { kind: "limit", description: `LIMIT ${count}`, input, count };
  const keys = order.map(
    ({ column, descending, nullsFirst }) =>
      sql`${identifier(column.name)} ${descending ? sql`DESC` : sql`ASC`} NULLS ${nullsFirst ? sql`FIRST` : sql`LAST`}`,
  );
  const clauses = sql`ORDER BY ${keys} LIMIT ${count}`;
  const top = (rows: Relation): Relation => ranked(rows, clauses);
  return { kind: "gather", description: clauses, input, maxRows: count, reduce: top, finish: top, whole: top };
}

export function linkOf({ from, to }: Equality, steps: ReadonlyMap<Reference, Step>): KeyLink | undefined {
  const [source, receiver] = [steps.get(from.reference), steps.get(to.reference)];
  const key = keyOf(from.column);
  if (!source || !receiver || !key || familyOf(from.column.type) !== familyOf(to.column.type)) return undefined;
  const targets = scansOf(receiver).flatMap((scan): KeyTarget[] => {
    const admit = admitter(to.column, scan.table);
    const column = to.column.origins.get(scan.table) as Column;
    return admit ? [{ scan, column, admit: (value) => admit({ type: key.type, value } as Constant) }] : [];
  });
  const type = key.type === "keyword" ? "keyword" : "long";
  return targets.length > 0 ? { from: source, key: key.sql, type, to: receiver, targets } : undefined;
}

/** The column's values as those of a `Constant`. */
function keyOf({ name, type }: SqlColumn): { readonly sql: Sql; readonly type: Constant["type"] } | undefined {
  const value = identifier(name);
  switch (familyOf(type)) {
    case "text":
      return { sql: value, type: "keyword" };
    case "whole":
      return { sql: sql`${value}::HUGEINT`, type: "long" };
    case "instant":
      return {
        sql: type === "TIMESTAMP_NS" ? sql`epoch_ns(${value})` : sql`(epoch_us(${value})::HUGEINT * 1000)`,
        type: "date_nanos",
      };
    default:
      return undefined;
  }
}

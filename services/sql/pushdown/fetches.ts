import type { Sql } from "../../../connectors/contract/sql.ts";
import type { Compilation } from "../compilation.ts";
import type { SqlColumn } from "../sources/columns.ts";
import type { BoundStatement, Reference } from "../sources/references.ts";
import { withMembers } from "../sources/stand-ins.ts";
import { isVolatile } from "../syntax/functions.ts";
import { copyOf, descendants, type Node } from "../syntax/tree.ts";
import { branchesOf, lowerConditions } from "./branches.ts";
import { isComputed } from "./computed-columns.ts";
import type { Condition } from "./conditions.ts";
import { derivedTablesOf, longestOf } from "./derived-tables.ts";
import { type OwnCondition, ownConditionsOf, plannedConditionsOf, removeConditions } from "./own-conditions.ts";
import type { Operator } from "./plan.ts";
import { isTranslated } from "./predicates.ts";
import { type AnyRows, type Equality, type Needs, PlanReader } from "./read-plan.ts";
import { isState, type PartialAggregates, summarise } from "./summaries.ts";

/** What is read for one reference, and what is done with each batch of it. */
export interface Fetch extends Needs {
  readonly reference: Reference;
  readonly own: readonly OwnCondition[];
  /** Rows that fail one are of no use, but nothing depends on their being left out. */
  readonly implied?: readonly Condition[];
  /** With a summary, `columns` are those to group by. */
  readonly summary?: PartialAggregates;
}

/** A statement, and what must be fetched for it. A reference without a fetch is empty. */
export interface Division extends BoundStatement {
  readonly statement: Sql;
  readonly fetches: readonly Fetch[];
  readonly equalities: readonly Equality[];
  readonly anyRows: AnyRows | undefined;
}

export function columnsRead({ columns, summary, own }: Fetch): SqlColumn[] {
  const measured = (summary?.states ?? [])
    .flatMap(({ argument }) => argument ?? [])
    .flatMap((argument) => (isComputed(argument) ? argument.inputs : argument));
  return [...new Set([...columns, ...measured, ...own.flatMap((condition) => condition.columns)])];
}

/** The statement as it is, over the columns that it reads. Without a plan, that is taken to be all of them. */
export function undivided({ root, references }: BoundStatement, statement: Sql, plan: Operator | undefined): Division {
  const reader = plan && new PlanReader(plan, references);
  const fetches = references.flatMap((reference): Fetch[] => {
    const needs = reader ? reader.needsOf(reference) : { columns: reference.columns, conditions: [] };
    return needs ? [{ ...needs, columns: withMembers(needs.columns), reference, own: [] }] : [];
  });
  const anyRows = reader?.anyRows();
  const equalities = reader?.equalities() ?? [];
  // A random value would be drawn again for each part of a table.
  return {
    root,
    references,
    statement,
    fetches,
    equalities,
    anyRows: anyRows && isVolatile(root) ? undefined : anyRows,
  };
}

/**
 * Moves conditions and partial aggregates from the statement to its fetches, and plans what is left. With `only`, it
 * moves the conditions of those references and nothing else.
 */
export async function divide(
  whole: Division,
  compilation: Compilation,
  only?: readonly Reference[],
  rowsOf: (reference: Reference) => number = () => 0,
): Promise<Division> {
  if (only?.length === 0 || whole.fetches.length === 0) return whole;
  const { planner } = compilation;
  const draft = draftOf(whole);
  const derived = only ? [] : derivedTablesOf(draft, planner.functions, rowsOf);
  derived.forEach(lowerConditions);
  const moved = new Map<string, Pick<Fetch, "own" | "implied" | "summary">>();
  let isChanged = false;
  for (const fetch of whole.fetches) {
    const reference = draft.references[whole.references.indexOf(fetch.reference)] as Reference;
    const planned = !only && reference.query === draft.root ? plannedConditionsOf({ ...fetch, reference }) : undefined;
    const own = planned ?? ((only?.includes(fetch.reference) ?? true) ? await ownConditionsOf(reference, planner) : []);
    removeConditions(reference.query, own);
    isChanged ||= !planned && own.length > 0;
    // The first plan also carried the moved conditions across joins.
    moved.set(reference.placeholder, { own, implied: fetch.conditions });
  }
  const summarised = new Set<Node>();
  // Only one table of a query can be summarised, and the longest gains most.
  const sources = only ? [] : [...draft.references, ...derived];
  for (const source of sources.sort((a, b) => longestOf(b, rowsOf) - longestOf(a, rowsOf))) {
    const branches = branchesOf(source);
    const queries = [source.query, ...branches.flatMap(({ selects }) => selects.map((each) => each.source.query))];
    const isRead = branches.some(({ reference }) => moved.has(reference.placeholder));
    if (!isRead || queries.some((query) => summarised.has(query))) continue;
    for (const [{ placeholder, columns }, summary] of (await summarise(source, draft, compilation)) ?? []) {
      const before = moved.get(placeholder);
      for (const query of queries) summarised.add(query);
      if (before) moved.set(placeholder, { ...before, summary });
      columns.push(...summary.states, ...(summary.weight ? [summary.weight] : []));
      planner.defineTable(placeholder, columns);
    }
  }
  if (!isChanged && summarised.size === 0) return whole;

  const { statement, plans } = await planner.printAndPlan(draft.root);
  if ("error" in plans) return whole;
  const rest = undivided(draft, statement, plans[0]);
  const fetches = rest.fetches.flatMap((fetch): Fetch[] => {
    const before = moved.get(fetch.reference.placeholder);
    // An aggregate that nothing reads is never computed, and so cannot fail.
    const summary = before?.summary && { ...before.summary, states: fetch.columns.filter(isState) };
    return before
      ? [{ ...fetch, ...before, columns: fetch.columns.filter((column) => !isState(column)), summary }]
      : [];
  });
  return fetches.some(computesTooEarly) ? whole : { ...rest, fetches };
}

/** A copy that may be changed. */
function draftOf({ root, references }: BoundStatement): BoundStatement {
  const copies = descendants(copyOf(root));
  const copied = new Map(descendants(root).map((node, at) => [node, copies[at] as Node]));
  return {
    root: copies[0] as Node,
    references: references.map((each) => ({
      ...each,
      node: copied.get(each.node) as Node,
      query: copied.get(each.query) as Node,
      columns: [...each.columns],
    })),
  };
}

/**
 * DuckDB tests a HAVING or an outer WHERE on the keys before it aggregates. If a batch cannot do the same, an
 * expression could fail there on a row that the statement would have kept from it.
 */
function computesTooEarly({ summary, conditions, reference }: Fetch): boolean {
  if (!summary?.states.some(({ argument }) => argument && isComputed(argument))) return false;
  return !isTranslated(conditions, reference);
}

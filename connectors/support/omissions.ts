import { type Column, indexOfColumn, MANY_COLUMNS } from "../contract/column.ts";
import { columnsOf, type Predicate } from "../contract/predicate.ts";
import type { Sql } from "../contract/sql.ts";
import type { Batch, ScanRequest } from "../contract/table.ts";

/** The engine keeps a table for each set of columns that it is given. */
const MOST_SETS = 100;

/** Chooses the columns that the batches of one scan omit. One that a batch had stays, so that batches seldom differ. */
export class Omissions {
  /** Per column, whether it is only carried to the result. Undefined if no batch may omit any. */
  readonly #carried: readonly boolean[] | undefined;
  #omitted: readonly boolean[] | undefined;
  #sets = 0;

  constructor(request: ScanRequest) {
    const { columns } = request;
    const required = columns.length > MANY_COLUMNS && requiredBy(request);
    if (!required) return;
    const apartFrom = (some: readonly Column[]): boolean[] => {
      const kept = new Set(some.map((column) => indexOfColumn(columns, column)));
      return columns.map(({ role }, at) => role === "data" && !kept.has(at));
    };
    this.#omitted = apartFrom(required);
    this.#carried = apartFrom([...required, ...[...request.filters, ...request.keyFilters].flatMap(columnsOf)]);
  }

  /** Per column, whether the `narrow` form of a batch lacks it. Undefined if there is no such form. */
  narrowed(omitted: Batch["omitted"]): readonly boolean[] | undefined {
    return this.#carried?.map((isCarried, at) => isCarried || omitted?.[at] === true);
  }

  /** `Batch.omitted` for a batch in which only the columns that `mayHaveValues` have any. */
  next(mayHaveValues: (at: number) => boolean): readonly boolean[] | undefined {
    const before = this.#omitted;
    const omitted = before?.map((wasOmitted, at) => wasOmitted && !mayHaveValues(at));
    if (omitted?.some((is, at) => is !== before?.[at])) this.#omitted = ++this.#sets > MOST_SETS ? undefined : omitted;
    return this.#omitted;
  }
}

/** For a statement that looks only at the columns of the request's filters and order. */
export function narrowSqlOf({ sql, narrow }: Pick<Batch, "sql" | "narrow">): Sql {
  return narrow?.of === sql ? narrow.sql : sql;
}

/** The columns that no batch may omit. Undefined stands for all. */
export function requiredBy(request: ScanRequest): Column[] | undefined {
  const { required, filters, keyFilters, limit, aggregate, assumed = [] } = request;
  if (!required || aggregate) return undefined;
  return [
    ...required,
    ...[...filters, ...keyFilters].flatMap(neededBy),
    ...[...(limit?.order ?? []), ...assumed].map(({ column }) => column),
  ];
}

function neededBy(predicate: Predicate): Column[] {
  if ("operands" in predicate) return predicate.operands.flatMap(neededBy);
  return columnsOf(predicate).filter((_, at) => predicate.kind !== "computed" || !predicate.optional?.[at]);
}

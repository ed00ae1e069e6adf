import { indexOfColumn, type Scalar } from "../../contract/column.ts";
import { isJudgedExactly, type Predicate } from "../../contract/predicate.ts";
import type { Database } from "../../contract/query-context.ts";
import { type Sql, sql } from "../../contract/sql.ts";
import type { Batch, SortKey } from "../../contract/table.ts";
import { narrowSqlOf } from "../../support/omissions.ts";
import { cellsOfBatch } from "../../values/batch-cells.ts";
import { INSTANT_TYPES } from "../../values/dates/instant.ts";
import { keepMatching } from "../../values/predicate-sql.ts";
import { compareScalars, scalarOf } from "../../values/scalar.ts";
import type { FileScan } from "../file-format.ts";
import { type ColumnFacts, type Key, orderOfKeys } from "../pruning/column-facts.ts";
import { judge } from "../pruning/judge.ts";
import { factsOf, type Split } from "./split.ts";

/** `learnFrom` brings as many values as the limit into JavaScript for each batch, so it is for no larger one. */
export const MAX_TOP_ROWS = 10_000;
/** With fewer of either, a statement that finds the best keys first costs more than it saves. */
const LEAST_SIFTED_COLUMNS = 32;
const LEAST_SIFTED_CELLS = 500_000;
const ORDERED_TYPES = ["integer", "long", "unsigned_long", "double", "keyword", ...INSTANT_TYPES];

/**
 * For a sorted limit: remembers the best values of the first sort key that have passed the filters. Once there are
 * enough, a split whose facts put all of it behind them need not be read.
 */
export class TopRows {
  readonly #scan: FileScan;
  readonly #key: SortKey;
  readonly count: number;
  #best: Scalar[] = [];
  #contender: Predicate | undefined;

  private constructor(scan: FileScan, key: SortKey, count: number) {
    this.#scan = scan;
    this.#key = key;
    this.count = count;
  }

  static of(scan: FileScan): TopRows | undefined {
    const { limit, filters, keyFilters, assumed } = scan.request;
    const key = limit?.order[0];
    if (!limit || !key || assumed?.length || !ORDERED_TYPES.includes(key.column.type)) return undefined;
    return keyFilters.length === 0 && filters.every(isJudgedExactly) ? new TopRows(scan, key, limit.count) : undefined;
  }

  /** Of the first sort key. */
  factsOf(split: Split): ColumnFacts {
    return factsOf(this.#scan, split, this.#key.column);
  }

  /** Where the key is a whole number or an instant: no row with these facts sorts after it. */
  worstOf({ bounds, nulls }: ColumnFacts): bigint | undefined {
    const worst = bounds?.[this.#key.descending ? "min" : "max"];
    return nulls === "none" && typeof worst === "bigint" ? worst : undefined;
  }

  /** Whether every row with the facts `a` sorts before all with the facts `b`. */
  isAhead(a: ColumnFacts, b: ColumnFacts): boolean {
    const worst = this.worstOf(a);
    return worst !== undefined && judge(this.#asGoodAs(worst), () => b) === "none";
  }

  /** Puts first what is most promising, and before that what has no bounds and must be read anyway. */
  bestFirst<Item>(items: readonly Item[], factsOf: (item: Item) => ColumnFacts | undefined): Item[] {
    const { descending } = this.#key;
    const ranked = items.map((item) => ({ item, best: factsOf(item)?.bounds?.[descending ? "max" : "min"] }));
    const order = (a: Key | undefined, b: Key | undefined): number => {
      if (a === undefined || b === undefined) return Number(b === undefined) - Number(a === undefined);
      return descending ? orderOfKeys(b, a) : orderOfKeys(a, b);
    };
    return ranked.sort((a, b) => order(a.best, b.best)).map(({ item }) => item);
  }

  mayContend(facts: ColumnFacts): boolean {
    return !this.#contender || judge(this.#contender, () => facts) !== "none";
  }

  /** Without reading them, from splits of which every row passes the filters. */
  learnFromFacts(splits: readonly { readonly rows: number; readonly facts: ColumnFacts }[]): void {
    const ranked = splits.flatMap(({ rows, facts }) => {
      const worst = this.worstOf(facts);
      return worst === undefined ? [] : { rows, worst };
    });
    ranked.sort((a, b) => this.#compare(a.worst, b.worst));
    let missing = this.count;
    const last = ranked.find(({ rows }) => {
      missing -= rows;
      return missing <= 0;
    });
    if (last) this.#contender = this.#asGoodAs(last.worst);
  }

  /**
   * Learns from a batch, unless that is of no use. A wide one is given back without the rows that have lost, so that
   * DuckDB converts and ranks only the others.
   */
  async sift(batch: Batch, isFinal: boolean, database: Database): Promise<Batch> {
    const { columns } = this.#scan.request;
    const cellOf = cellsOfBatch(columns, batch);
    const width = columns.length - (batch.omitted?.filter(Boolean).length ?? 0);
    const losers = (batch.rowsRead ?? 0) - this.count;
    const isWorthIt = width >= LEAST_SIFTED_COLUMNS && width * losers >= LEAST_SIFTED_CELLS;
    if (isWorthIt || !isFinal) await this.learnFrom(batch, database);
    const contender = this.#contender;
    if (!isWorthIt || !contender || cellOf(this.#key.column).list) return batch;
    const kept = (rows: Sql): Sql => keepMatching(rows, [contender], cellOf);
    const narrow = { of: kept(batch.sql), sql: kept(narrowSqlOf(batch)) };
    return { ...batch, sql: narrow.of, narrow };
  }

  async learnFrom(batch: Batch, database: Database): Promise<void> {
    const { column, descending } = this.#key;
    const at = indexOfColumn(this.#scan.request.columns, column);
    if (batch.lists[at]) return;
    const passing = keepMatching(
      narrowSqlOf(batch),
      this.#scan.openFilters,
      cellsOfBatch(this.#scan.request.columns, batch),
    );
    const rows = await database
      .rows(
        sql`SELECT c${at} FROM (${passing}) WHERE c${at} IS NOT NULL ORDER BY 1 ${descending ? sql`DESC` : sql`ASC`} LIMIT ${this.count}`,
      )
      .catch(async (error: Error) => {
        throw (await batch.explainFailure?.(error)) ?? error;
      });
    this.#best = [
      ...this.#best,
      ...rows.flat().flatMap((value) => (value === null ? [] : [scalarOf(value, column.type)])),
    ]
      .sort((a, b) => this.#compare(a, b))
      .slice(0, this.count);

    const value = this.#best[this.count - 1];
    if (value !== undefined) this.#contender = this.#asGoodAs(value);
  }

  #compare(a: Scalar, b: Scalar): number {
    return this.#key.descending ? compareScalars(b, a) : compareScalars(a, b);
  }

  /** A tie stays in, since a later sort key may favour it. */
  #asGoodAs(value: Scalar): Predicate {
    const { column, descending, nullsFirst } = this.#key;
    const operands: Predicate[] = [{ kind: "compare", column, comparison: descending ? ">=" : "<=", value }];
    if (nullsFirst) operands.push({ kind: "null", column, negated: false });
    return { kind: "or", operands };
  }
}

import { type Column, storedTypeOf } from "../../contract/column.ts";
import { type Sql, sql } from "../../contract/sql.ts";
import type { Batch } from "../../contract/table.ts";
import { convertRows, type RawColumn } from "../../files/conversion/convert-rows.ts";
import { canFail } from "../../files/conversion/convert-value.ts";
import type { ErrorPolicy } from "../../files/conversion/error-policy.ts";
import type { ColumnOrigin, FileColumn, FileScan, FileSource } from "../../files/file-format.ts";
import { Omissions } from "../../support/omissions.ts";
import type { InstantType } from "../../values/dates/instant.ts";
import { isRoundedSql, mayBeRounded, roundingWarning, warnsOfRounding } from "../columns/decimal-sql.ts";
import { anyValueSql, hasNullElementSql, outOfRangeSql } from "../columns/field-sql.ts";
import { INSTANT_RANGES } from "../columns/instant-range.ts";
import { type ColumnReading, fieldsOf, type Layout, mayHoldBadValues } from "../columns/layout.ts";
import { kindOf } from "../metadata/schema.ts";
import { Cells } from "./cells.ts";
import { explainFailure, namingFailures } from "./explain-failure.ts";
import { PART, type ReadableRows, ROW } from "./readable-rows.ts";
import type { Selection } from "./selection.ts";

interface Loss {
  readonly warning: string;
  /** True for a row that suffers it. */
  readonly sql: Sql;
  /** What would widen an inferred type to hold the values after all. */
  readonly wider?: FileColumn;
}

/** Turns readable rows into the batches of one scan. */
export class BatchMaker {
  readonly #source: FileSource;
  readonly #scan: FileScan;
  readonly #policy: ErrorPolicy;
  readonly #omissions: Omissions;
  readonly #warned = new Set<string>();

  constructor(source: FileSource, scan: FileScan, policy: ErrorPolicy) {
    this.#source = source;
    this.#scan = scan;
    this.#policy = policy;
    this.#omissions = new Omissions(scan.request);
  }

  /** Takes over `rows`, and frees them if it fails. */
  async make(selections: readonly Selection[], rows: ReadableRows): Promise<Omit<Batch, "last">> {
    const { layout } = selections[0] as Selection;
    const cells = new Cells(selections, rows);
    const fields = fieldsOf(layout);
    // DuckDB opens a local file by name, so only afterwards is it known which version it read.
    const release = async (): Promise<void> => {
      await rows.release();
      rows.checkUnchanged();
    };
    const isRead = (origin: ColumnOrigin): boolean => origin.kind === "constant" || !!cells.readingOf(origin);
    const omitted = this.#omissions.next((at) => isRead(this.#originAt(at)));
    const given = [...this.#scan.request.columns.entries()].filter(([at]) => !omitted?.[at]);
    let isHandedOver = false;
    try {
      await namingFailures(rows, fields, this.#source, () => this.#warnOfLosses(layout, cells, rows));
      if (mayHoldBadValues(layout)) {
        const convert = (): Promise<Omit<Batch, "last">> => this.#converted(layout, cells, rows, given);
        return { ...(await namingFailures(rows, fields, this.#source, convert)), omitted };
      }
      const columns = new Map(given.map(([at, column]) => [at, cells.final(column, this.#originAt(at))]));
      const { request } = this.#scan;
      const natives = request.columns.map(
        (column, at) => request.wantsNatives && columns.has(at) && cells.native(column, this.#originAt(at)),
      );
      const items = [
        ...[...columns].map(([at, cell]) => sql`${cell.sql} AS c${at}`),
        ...natives.flatMap((value, at) => (value ? sql`${value} AS n${at}` : [])),
      ];
      const selected = items.length > 0 ? items : sql`true AS present`;
      const select = sql`SELECT ${selected} FROM ${rows.from}`;
      const unneeded = this.#omissions.narrowed(omitted);
      const required = [...columns].flatMap(([at, cell]) =>
        unneeded?.[at] === false ? sql`${cell.sql} AS c${at}` : [],
      );
      isHandedOver = true;
      return {
        kind: "rows",
        sql: select,
        narrow: required.length > 0 ? { of: select, sql: sql`SELECT ${required} FROM ${rows.from}` } : undefined,
        lists: request.columns.map((_, at) => columns.get(at)?.list === true),
        omitted,
        natives: natives.map(Boolean),
        release,
        explainFailure: (error) => explainFailure(rows, fields, this.#source, error),
      };
    } finally {
      if (!isHandedOver) await release();
    }
  }

  #originAt(at: number): ColumnOrigin {
    return this.#scan.origins[at] as ColumnOrigin;
  }

  /** Converts into a table, since the bad values have to be counted before any row is handed over. */
  async #converted(
    layout: Layout,
    cells: Cells,
    rows: ReadableRows,
    given: readonly [number, Column][],
  ): Promise<Omit<Batch, "last">> {
    const raw = (reading: ColumnReading): RawColumn => ({
      sql: cells.unconverted(reading),
      list: reading.field.list,
      convert: reading,
      // An aggregate takes its rows in any order.
      repeats: this.#scan.request.aggregate !== undefined && cells.repeatsText(reading),
    });
    const delivered = given.map(([at, column]) => {
      const reading = cells.readingOf(this.#originAt(at));
      const isFinal = storedTypeOf(column) || (reading?.field.note && !canFail(reading.conversion));
      return reading && !isFinal ? raw(reading) : cells.final(column, this.#originAt(at));
    });
    const deliveredReadings = new Set(this.#scan.origins.map((origin) => cells.readingOf(origin)));
    const checked = [...layout.readings.values()].filter((reading) => !deliveredReadings.has(reading));
    const { drift } = this.#scan;
    const converted = await convertRows(
      {
        from: rows.from,
        columns: [...delivered, ...checked.map(raw)],
        delivered: given.map(([at]) => at),
        place: [PART, ROW],
        describePlace: ([part = 0, row = 0]) =>
          `[${rows.parts[part]?.object.uri}], row ${rows.rowInFile(part, row) + 1}`,
      },
      this.#source,
      this.#policy,
      drift,
    );
    for (const {
      position: [part = 0],
      column,
    } of converted.wider)
      drift.report((rows.parts[part] as Selection).object, [column]);
    // The rows were counted with their file.
    if (!drift.outdated) this.#policy.record(0, converted.errors, converted.problems);
    const lists = this.#scan.origins.map(() => false);
    for (const [nth, [at]] of given.entries()) lists[at] = converted.lists[nth] === true;
    return { kind: "rows", sql: converted.sql, lists, release: converted.release };
  }

  /** Looks for values that have no place in their column, until each kind has been found once. */
  async #warnOfLosses(layout: Layout, cells: Cells, rows: ReadableRows): Promise<void> {
    const { dataset } = this.#source;
    const losses: Loss[] = [];
    const cutInstants: Loss[] = [];
    const { request, origins } = this.#scan;
    const asked = new Set(origins);
    const ordinary = new Set(origins.filter((_, at) => !storedTypeOf(request.columns[at] as Column)));
    for (const reading of layout.readings.values()) {
      if (asked.has(reading.stored) && !ordinary.has(reading.stored)) continue;
      const column = `Column [${reading.stored.column.name}] of dataset [${dataset}]`;
      if (reading.field.mayHoldNullElements) {
        const warning = `${column} has lists with null elements, which were dropped.`;
        losses.push({ warning, sql: hasNullElementSql(reading.field) });
      }
      const doubts = cells.doubtsOf(reading);
      const { name } = reading.field;
      const kind = kindOf(reading.field);
      const isDouble = reading.type === "double" && warnsOfRounding(reading.stored, this.#scan);
      if (kind?.name === "decimal" && isDouble && mayBeRounded(kind)) {
        losses.push({
          warning: roundingWarning(reading.stored.column.name, dataset, kind),
          sql: anyValueSql(reading.field, doubts, (value) => isRoundedSql(value, kind)),
        });
      }
      if (
        kind?.name === "int96" &&
        reading.type === "date_micros" &&
        rows.parts.some(({ file }) => !file.footer.isFromSpark)
      ) {
        cutInstants.push({
          warning: `${column} has INT96 digits below a microsecond, which were dropped.`,
          wider: { name, type: "date_nanos" },
          sql: anyValueSql(
            reading.field,
            doubts,
            (value) => sql`isfinite(${value}) AND epoch_ns(${value}) % 1000 <> 0`,
          ),
        });
      }
      if (doubts.range) {
        const remedy = reading.type === "date_nanos" ? " Declare it as [date] in [mappings] to read them." : "";
        const range = INSTANT_RANGES[reading.type as InstantType].description;
        losses.push({
          warning: `${column} has instants outside ${range}, which were read as null.${remedy}`,
          sql: outOfRangeSql(reading, doubts),
          wider: reading.type === "date_nanos" ? { name, type: "date_micros", farOff: true } : undefined,
        });
      }
    }
    await this.#warnIfAny(losses, rows, rows.from);
    if (cutInstants.length > 0) await this.#warnIfAny(cutInstants, rows, rows.fromInNanos());
  }

  async #warnIfAny(losses: readonly Loss[], { parts }: ReadableRows, from: Sql): Promise<void> {
    const { context } = this.#source;
    const unseen = losses.filter(({ warning }) => !this.#warned.has(warning));
    if (unseen.length === 0) return;
    const [found = []] = await context.database.rows(
      sql`SELECT ${unseen.map((loss) => sql`bool_or(${loss.sql})`)} FROM ${from}`,
    );
    for (const { warning, wider } of unseen.filter((_, at) => found[at] === true)) {
      if (wider) this.#scan.drift.report((parts[0] as Selection).object, [wider]);
      this.#warned.add(warning);
      context.warn(warning);
    }
  }
}

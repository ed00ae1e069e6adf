import { uncheckedColumns } from "../../files/conversion/convert-rows.ts";
import { ErrorPolicy } from "../../files/conversion/error-policy.ts";
import type { DataFile, FileScan, FileSource } from "../../files/file-format.ts";
import type { ColumnFacts } from "../../files/pruning/column-facts.ts";
import { factsOf, type Split } from "../../files/splits/split.ts";
import { SplitChooser } from "../../files/splits/split-chooser.ts";
import type { Layout } from "../../parquet/columns/layout.ts";
import type { ParquetFile } from "../../parquet/parquet-file.ts";
import { splitsOf } from "../../parquet/pruning/row-group-split.ts";
import { FooterReports } from "../../parquet/scan/footer-reports.ts";
import type { Selection } from "../../parquet/scan/selection.ts";
import { Selector } from "../../parquet/scan/selector.ts";

/** The least and greatest value of a column of numbers or instants. With no values, `least` is above `greatest`. */
export interface Extent {
  least: number | bigint;
  greatest: number | bigint;
}

export interface PinnedFile {
  readonly data: DataFile;
  /** All of them, pruned or not. */
  readonly rows: number;
  /** Of the needed columns, in the row groups that pruning leaves. */
  bytes: number;
  keptRows: number;
  /** For a sorted limit, the first sort key's statistics in each of those row groups. */
  readonly keys: ColumnFacts[];
}

/** The files that have one schema. */
export interface Family {
  readonly layout: Layout;
  readonly first: ParquetFile;
  readonly files: PinnedFile[];
  /** For each of the request's columns, over the whole of each file, since Trino prunes row groups for itself. */
  readonly extents: readonly Extent[];
}

/** The files that hold the splits which a scan needs. It keeps a few numbers of each footer, since they may be very many. */
export async function familiesOf(
  source: FileSource,
  scan: FileScan,
  openFile: (data: DataFile) => Promise<ParquetFile>,
): Promise<Family[]> {
  const selector = new Selector(source, scan, uncheckedColumns(scan, new ErrorPolicy(source)));
  const reports = new FooterReports(scan);
  const families = new Map<Layout, Family>();
  let pinned: PinnedFile | undefined;

  async function outline(data: DataFile): Promise<Selection[]> {
    const file = await openFile(data);
    reports.report(file);
    const layout = selector.layoutOf(file);
    if (file.footer.rows > 0 && !families.has(layout))
      families.set(layout, { layout, first: file, files: [], extents: scan.origins.map(noValues) });
    return selector.byStatistics(data, file);
  }

  /** A file's splits come one after another. */
  function pin(split: Selection, bytes: number): void {
    const { object, constants, file, layout, group } = split;
    if (pinned?.data.object !== object) {
      const family = families.get(layout) as Family;
      pinned = { data: { object, constants }, rows: file.footer.rows, bytes: 0, keptRows: 0, keys: [] };
      family.files.push(pinned);
      for (const each of splitsOf(pinned.data, file, layout)) widen(family, scan, each);
    }
    pinned.bytes += bytes;
    pinned.keptRows += group.rows;
    if (chooser.top) pinned.keys.push(chooser.top.factsOf(split));
  }

  const chooser: SplitChooser<Selection> = new SplitChooser(scan, {
    isReadElsewhere: true,
    outline,
    open: (data) => outline(data).then((splits) => () => splits),
    // Trino reads it, but it adds nothing to what Sluice would read.
    answered: (split) => pin(split, 0),
  });
  for await (const split of chooser.splits()) pin(split, split.bytes);
  return [...families.values()];
}

export function total<Key extends string>(items: readonly Readonly<Record<Key, number>>[], key: Key): number {
  return items.reduce((sum, item) => sum + item[key], 0);
}

function noValues(): Extent {
  return { least: Number.POSITIVE_INFINITY, greatest: Number.NEGATIVE_INFINITY };
}

function widen({ extents }: Family, scan: FileScan, split: Split): void {
  for (const [at, column] of scan.request.columns.entries()) {
    const extent = extents[at] as Extent;
    const { least, greatest } = extentOf(factsOf(scan, split, column));
    if (least < extent.least) extent.least = least;
    if (greatest > extent.greatest) extent.greatest = greatest;
  }
}

function extentOf({ nulls, bounds }: ColumnFacts): Extent {
  if (nulls === "all") return noValues();
  if (bounds && typeof bounds.min !== "string" && typeof bounds.max !== "string") {
    return { least: bounds.min, greatest: bounds.max };
  }
  return { least: Number.NEGATIVE_INFINITY, greatest: Number.POSITIVE_INFINITY };
}

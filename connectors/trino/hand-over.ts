import type { Settings } from "../../config/settings.ts";
import type { Batch, JsonObject, ScanExplanation } from "../contract/table.ts";
import { ErrorPolicy } from "../files/conversion/error-policy.ts";
import {
  type FileFormat,
  type FileScan,
  type FileSource,
  type FormatReader,
  storedBytes,
} from "../files/file-format.ts";
import { TopRows } from "../files/splits/top-rows.ts";
import { overlayOf } from "../parquet/overlay.ts";
import { ParquetReader } from "../parquet/parquet-reader.ts";
import { DriftCheck } from "../parquet/scan/drift-check.ts";
import { TrinoClient } from "./client/trino-client.ts";
import { type Family, familiesOf, type PinnedFile, total } from "./planning/families.ts";
import { headStart } from "./planning/head-start.ts";
import { type Part, planParts } from "./planning/plan-parts.ts";
import { Declined } from "./planning/trino-column.ts";
import { TableRegistry } from "./table-registry.ts";
import { type Cluster, TrinoScans } from "./trino-scans.ts";

const LONGEST_SHOWN = 4000;

type Local = ScanExplanation["local"];

interface HandOver {
  readonly families: readonly Family[];
  /** What Sluice reads itself first. */
  readonly head: ReadonlySet<PinnedFile>;
  /** For all the other files. */
  readonly parts: readonly Part[];
  /** The pruned size. */
  readonly bytes: number;
}

/** Gives a wrapper for formats, which lets Trino take their scans. Without `trino.url` it changes nothing. */
export function handOverTo(settings: Settings["trino"]): (format: FileFormat) => FileFormat {
  if (!settings.url) return (format) => format;
  const client = new TrinoClient(settings);
  const cluster = { client, registry: new TableRegistry(client, settings) };
  return (format) => ({ open: (source) => new HandOverReader(format.open(source), source, cluster, settings) });
}

/** Decides for each scan of one dataset in one query whether Trino or the format's own reader runs it. */
class HandOverReader implements FormatReader {
  readonly readSchema: FormatReader["readSchema"];
  readonly findColumns: FormatReader["findColumns"];
  readonly #reader: FormatReader;
  readonly #source: FileSource;
  readonly #settings: Settings["trino"];
  readonly #scans: TrinoScans;
  readonly #decisions = new WeakMap<FileScan, Promise<HandOver | Declined>>();

  constructor(reader: FormatReader, source: FileSource, cluster: Cluster, settings: Settings["trino"]) {
    this.readSchema = reader.readSchema.bind(reader);
    this.findColumns = reader.findColumns.bind(reader);
    this.#reader = reader;
    this.#source = source;
    this.#settings = settings;
    this.#scans = new TrinoScans(cluster, source.context);
  }

  /** Trino drops single rows by join keys, so they are worth sending even where they rule out no split. */
  async estimate(scan: FileScan): ReturnType<FormatReader["estimate"]> {
    const estimate = await this.#reader.estimate(scan);
    const { engine } = this.#source.context;
    const isLarge = engine === "trino" || (engine !== "local" && (estimate.bytes ?? 0) > this.#settings.threshold);
    const first = scan.files[0]?.object;
    return isLarge && first?.bucket && !overlayOf(first) ? { rows: estimate.rows } : estimate;
  }

  async explain(scan: FileScan): Promise<JsonObject> {
    const decision = await this.#decide(scan);
    if (decision instanceof Declined) return { engine: "local", ...(await this.#reader.explain(scan)) };
    const { head, parts, bytes } = decision;
    const first = parts[0]?.sql();
    return {
      engine: head.size > 0 ? "local_then_trino" : "trino",
      bytes_at_most: bytes,
      pinned_files: total(
        parts.map(({ files }) => files),
        "length",
      ),
      statements: parts.length,
      first_statement: first && first.length > LONGEST_SHOWN ? shortened(first) : first,
    };
  }

  async explainLocal(scan: FileScan, usual: Local): Promise<Local> {
    const decision = await this.#decide(scan);
    if (decision instanceof Declined) return [{ what: "the scan, in place of Trino", why: decision.message }, ...usual];
    const reasons = decision.parts.flatMap(({ statement }) => statement.local);
    const distinct = [...new Map(reasons.map((reason) => [JSON.stringify(reason), reason])).values()];
    if (decision.head.size === 0) return distinct;
    const why =
      "statistics order the row groups, so Sluice reads the best first and stops once it has the limit's rows. " +
      "Trino gets only the files that may still hold one after [trino.threshold] bytes";
    return [{ what: `the first ${decision.head.size} of the files, ahead of Trino`, why }, ...distinct];
  }

  async *batches(scan: FileScan): AsyncGenerator<Batch, void> {
    const decision = await this.#decide(scan);
    if (decision instanceof Declined) return yield* this.#reader.batches(scan);
    const { limit, expectedRows } = scan.request;
    const mayEndEarly = limit?.order.length === 0 || expectedRows !== undefined || decision.head.size > 0;
    if (!mayEndEarly) this.#source.context.scanned.expect(decision.bytes);
    if (scan.drift.outdated) return;
    // For its warnings about columns that some files lack.
    const drift = new DriftCheck(this.#source, new ErrorPolicy(this.#source));
    for (const { first, layout } of decision.families) drift.admits(first, layout);
    const parts = decision.head.size > 0 ? yield* this.#readHead(scan, decision) : decision.parts;
    yield* this.#scans.batches(parts);
  }

  profile(): JsonObject {
    return { ...this.#reader.profile(), trino: this.#scans.profile() };
  }

  /** Returns what is then left for Trino. */
  async *#readHead(scan: FileScan, { families, head }: HandOver): AsyncGenerator<Batch, Part[]> {
    const top = TopRows.of(scan) as TopRows;
    for await (const batch of this.#reader.batches({ ...scan, files: [...head].map(({ data }) => data) })) {
      await top.learnFrom(batch, this.#source.context.database);
      yield { ...batch, last: false };
    }
    return this.#partsFor(scan, families, (file) => !head.has(file) && file.keys.some((key) => top.mayContend(key)));
  }

  #decide(scan: FileScan): Promise<HandOver | Declined> {
    const decision =
      this.#decisions.get(scan) ??
      this.#plan(scan).catch((error) => (error instanceof Declined ? error : Promise.reject(error)));
    this.#decisions.set(scan, decision);
    return decision;
  }

  async #plan(scan: FileScan): Promise<HandOver> {
    const reader = this.#reader;
    const { context, dataSource = "" } = this.#source;
    const { data_sources: allowed, threshold } = this.#settings;
    if (context.engine === "local") throw new Declined('[engine] is "local"');
    if (!(reader instanceof ParquetReader)) throw new Declined("only Parquet is handed to Trino");
    if (scan.files.some(({ object }) => overlayOf(object))) {
      throw new Declined("Trino would read a table's files without its deletes and column mapping");
    }
    if (!scan.files[0]?.object.bucket) throw new Declined("Trino cannot read this machine's disk");
    if (allowed.length > 0 && !allowed.includes(dataSource)) {
      throw new Declined(`data source [${dataSource}] is not in [trino.data_sources]`);
    }

    const checkSize = (bytes: number): void => {
      if (context.engine === "trino" || bytes > threshold) return;
      throw new Declined(`it reads at most ${bytes} bytes, within the [trino.threshold] of ${threshold}`);
    };
    // These two spare most scans the reading of every footer.
    checkSize(storedBytes(scan.files));
    if (context.engine !== "trino" && scan.request.limit?.order.length === 0 && scan.openFilters.length === 0) {
      throw new Declined("any rows will do for its limit, so little is read");
    }
    const families = await familiesOf(this.#source, scan, ({ object }) => reader.open(object));
    const files = families.flatMap((family) => family.files);
    const bytes = total(files, "bytes");
    checkSize(bytes);

    const head = new Set(context.engine === "trino" ? [] : headStart(scan, files, threshold));
    return { families, head, parts: await this.#partsFor(scan, families, (file) => !head.has(file)), bytes };
  }

  async #partsFor(
    scan: FileScan,
    families: readonly Family[],
    isWanted: (file: PinnedFile) => boolean,
  ): Promise<Part[]> {
    const parts: Part[] = [];
    for (const family of families) {
      const files = family.files.filter(isWanted);
      parts.push(...(await planParts({ ...family, files }, scan, this.#source, this.#settings)));
    }
    return parts;
  }
}

/** Keeps both ends: the lists of files are in the middle. */
function shortened(statement: string): string {
  return `${statement.slice(0, LONGEST_SHOWN / 2)} … ${statement.slice(-LONGEST_SHOWN / 2)}`;
}

import { writeFile } from "node:fs/promises";
import { LRUCache } from "lru-cache";
import type { Spool } from "../../contract/query-context.ts";
import type { MadeFile, MadeFiles } from "../../storage/cache/made-files.ts";
import { inParallel } from "../../support/in-parallel.ts";
import { HOUR } from "../../values/dates/instant.ts";

const MOST_NOTES_BYTES = 32 * 1024 * 1024;
const MOST_NOTES_BYTES_OF_A_TOPIC = MOST_NOTES_BYTES / 2;
const MOST_FILTER_BYTES = 128 * 1024 * 1024;
const SAMPLED_SPLITS = 16;
export const LARGEST_SHEET_BYTES = MOST_FILTER_BYTES / 2;

/** What one reading showed of one split. Plain data. */
export interface Finding {
  readonly key: string;
  readonly rows: number;
  /** For each column that was read, the most values in a cell: `0`, `1`, or `2` for more. */
  readonly widths: string;
  /** For each sketch, the offsets in the file between which its filters lie, or its least and greatest value if it has any. */
  readonly sketches: readonly (readonly (number | string)[])[];
}

/** The notes of a made file that holds the filters of a lot of splits. */
export interface SheetNotes {
  /** Those that all its splits passed. The first are those of the columns that were read. */
  readonly checks: readonly string[];
  readonly sketches: readonly string[];
  readonly findings: readonly Finding[];
}

export interface FilterSheet extends SheetNotes {
  readonly file: MadeFile;
  readonly placeOfCheck: ReadonlyMap<string, number>;
  usedAt: number;
}

export interface Known {
  readonly sheet: FilterSheet;
  readonly finding: Finding;
}

const shelves = new LRUCache<string, { readonly files: readonly MadeFile[]; readonly shelf: Promise<FilterShelf> }>({
  maxSize: MOST_NOTES_BYTES,
  sizeCalculation: ({ files }) => 1 + notesBytesOf(files),
});
const filters = new LRUCache<MadeFile, Promise<Buffer | undefined>>({
  maxSize: MOST_FILTER_BYTES,
  sizeCalculation: (_, file) => file.size,
});

/** All that has been learned on one topic, by split. */
export class FilterShelf {
  /** What is known of a few splits, from all over. */
  readonly sample: readonly (readonly Known[])[];
  readonly #made: MadeFiles;
  readonly #topic: string;
  readonly #files: readonly MadeFile[];
  readonly #sheets: ReadonlyMap<MadeFile, FilterSheet>;
  readonly #byKey = new Map<string, Known[]>();

  private constructor(made: MadeFiles, topic: string, files: readonly MadeFile[], sheets: readonly FilterSheet[]) {
    this.#files = files;
    this.#made = made;
    this.#topic = topic;
    this.#sheets = new Map(sheets.map((sheet) => [sheet.file, sheet]));
    for (const sheet of sheets) {
      for (const finding of sheet.findings) this.#byKey.set(finding.key, [...this.on(finding.key), { sheet, finding }]);
    }
    const step = Math.ceil(this.#byKey.size / SAMPLED_SPLITS);
    this.sample = [...this.#byKey.values()].filter((_, at) => at % step === 0);
  }

  static open(made: MadeFiles, topic: string): Promise<FilterShelf> {
    const [files, last] = [made.on(topic), shelves.get(topic)];
    if (last?.files === files) return last.shelf;
    const load = async (): Promise<FilterShelf> => {
      const before = last ? (await last.shelf).#sheets : undefined;
      const sheets = await inParallel(files, async (file) => before?.get(file) ?? sheetOf(made, file));
      return new FilterShelf(
        made,
        topic,
        files,
        sheets.filter((sheet) => sheet !== undefined),
      );
    };
    const shelf = load();
    if (files.length > 0) shelves.set(topic, { files, shelf });
    return shelf;
  }

  /** Whether sheets have been added since it was opened. */
  get isOutdated(): boolean {
    const latest = this.#made.on(this.#topic).at(-1);
    return latest !== undefined && !this.#files.includes(latest);
  }

  on(key: string): readonly Known[] {
    return this.#byKey.get(key) ?? [];
  }

  /** Undefined if they have gone or are damaged. */
  filtersOf({ file }: FilterSheet): Promise<Buffer | undefined> {
    const bytes = filters.get(file) ?? this.#made.read(file);
    filters.set(file, bytes);
    return bytes;
  }

  /** Only a sheet that rules something out counts as used, so the others are the first to be evicted. */
  credit(sheet: FilterSheet): void {
    sheet.usedAt = Date.now();
    this.#made.use(sheet.file);
  }

  /** Whether the notes of more sheets would fit in memory, once those that nobody has a use for are dropped. */
  makeRoom(): boolean {
    const hasRoom = (): boolean => notesBytesOf(this.#made.on(this.#topic)) < MOST_NOTES_BYTES_OF_A_TOPIC;
    if (hasRoom()) return true;
    for (const { file, usedAt } of this.#sheets.values()) if (Date.now() - usedAt > HOUR) this.#made.drop(file);
    return hasRoom();
  }

  /** Gives whether it was kept. */
  async keep(notes: SheetNotes, bytes: Buffer, worth: number, spool: Spool): Promise<boolean> {
    const file = await spool.reserve(bytes.length, "filters");
    try {
      await writeFile(file.path, bytes, { mode: 0o600 });
      return await this.#made.keep(this.#topic, file.path, Buffer.from(JSON.stringify(notes)), worth);
    } finally {
      await file.release();
    }
  }
}

async function sheetOf(made: MadeFiles, file: MadeFile): Promise<FilterSheet | undefined> {
  const bytes = await made.notesOf(file);
  const notes: SheetNotes | undefined = bytes && JSON.parse(bytes.toString());
  const placeOfCheck = new Map(notes?.checks.map((name, at) => [name, at]));
  return notes && { ...notes, file, placeOfCheck, usedAt: Date.now() };
}

function notesBytesOf(files: readonly MadeFile[]): number {
  return files.reduce((total, { facts }) => total + facts[2], 0);
}

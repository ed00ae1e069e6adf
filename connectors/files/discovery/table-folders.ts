import { SluiceError } from "../../contract/errors.ts";
import { keyOf } from "../../storage/key-order.ts";
import type { ResourcePart } from "../patterns/resource.ts";
import { directoryOf, type Search } from "./file-finder.ts";
import type { Folder } from "./folder.ts";

interface Marker {
  readonly table: string;
  readonly folder: string;
  /** A folder that must stand beside it. */
  readonly beside?: string;
  readonly holds: RegExp;
}

const MARKERS: readonly Marker[] = [
  { table: "a Delta Lake", folder: "_delta_log/", holds: /./ },
  { table: "an Iceberg", folder: "metadata/", beside: "data/", holds: /\.metadata\.json|\.avro$/ },
];

/**
 * Refuses Delta Lake and Iceberg tables, whose folders also hold deleted and superseded rows. Each folder is looked
 * into once.
 */
export class TableFolders {
  readonly #part: ResourcePart;
  readonly #cleared = new Set<string>();

  constructor(part: ResourcePart) {
    this.#part = part;
  }

  /** For a table whose marker lies outside the listing, as with `table/date=1/*` or `table/data/**`. */
  async checkAround(listed: string, search: Search): Promise<void> {
    const root = directoryOf(listed).replace(/(?<=^|\/)(?:[^/]+=[^/]*\/)+$/, "");
    for (const marker of MARKERS) {
      const { beside = "" } = marker;
      const table = root.slice(0, root.length - beside.length);
      const isSeenAnyway = `${table}${marker.folder}`.startsWith(listed);
      if (!isSeenAnyway && `/${root}`.endsWith(`/${beside}`)) await this.#check(table, marker, search);
    }
  }

  /** Undefined, so that nothing need be awaited, for nearly every folder. */
  checkInside(folder: Folder, search: Search): Promise<unknown> | undefined {
    const table = directoryOf(folder.prefix);
    const found = MARKERS.filter(
      (marker) => folder.has(table + marker.folder) && folder.has(table + (marker.beside ?? marker.folder)),
    );
    return found.length === 0 ? undefined : Promise.all(found.map((marker) => this.#check(table, marker, search)));
  }

  async #check(table: string, marker: Marker, { store, access }: Search): Promise<void> {
    const { bucket, origin } = this.#part;
    const prefix = table + marker.folder;
    if (this.#cleared.has(prefix)) return;
    const page = await store.list({ bucket, prefix, depth: "shallow" }, access).catch((error) => {
      // Access may well be limited to the dataset's own folder.
      if (error instanceof SluiceError && error.status < 500) return undefined;
      throw error;
    });
    if (page?.entries.some((entry) => marker.holds.test(keyOf(entry).slice(prefix.length)))) {
      throw new SluiceError(
        "illegal_argument_exception",
        `[${origin}${table}] is ${marker.table} table, whose files include deleted and superseded rows. To read them all regardless, set [read_raw_table_files] to true`,
      );
    }
    this.#cleared.add(prefix);
  }
}

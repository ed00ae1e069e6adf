import type { Access, ObjectStore, StoredObject } from "../../storage/object-store.ts";

/** Matched files that share a folder. */
export interface FileGroup {
  /** `s3://bucket/` or `file:///`. */
  readonly origin: string;
  /** The files' keys up to and including the last slash. */
  readonly directory: string;
  readonly objects: readonly StoredObject[];
}

export interface Search {
  readonly store: ObjectStore;
  readonly access: Access;
}

/** What to do with a folder: `look` lists one level, since something further down may yet be skipped. */
export type FolderChoice = "skip" | "look" | "take";

/** A scan's say in a search. It is asked about a whole level of folders at once. */
export interface Chooser {
  chooseFolders(origin: string, directories: readonly string[]): Promise<FolderChoice[]>;
  /** Gives the wanted files of each group, in the same order. */
  chooseFiles(groups: readonly FileGroup[]): Promise<(readonly StoredObject[])[]>;
}

/** Finds the files of one part of a resource, and remembers what it has listed. */
export interface FileFinder {
  /** At least the first `count` files and, where it is cheap to find, the last one. In key order. */
  sample(count: number, search: Search): Promise<readonly StoredObject[]>;
  /** The last `count` files, last first, however much listing that takes. */
  last(count: number, search: Search): Promise<readonly StoredObject[]>;
  select(chooser: Chooser, search: Search): Promise<FileGroup[]>;
  /** Every matched file, or undefined while some folders are unlisted. */
  allIfKnown(): readonly StoredObject[] | undefined;
  /** Completes "matched no files", when `sample` found none. */
  readonly whyNone: string;
  /** A file that was passed over for lying in a hidden folder. */
  readonly firstHidden?: StoredObject;
  /** How many keys it holds in memory. */
  readonly weight: number;
}

export function directoryOf(key: string): string {
  return key.slice(0, key.lastIndexOf("/") + 1);
}

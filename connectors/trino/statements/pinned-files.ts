import type { StoredObject } from "../../storage/object-store.ts";
import { SECOND } from "../../values/dates/instant.ts";
import { digest, FOLDER, folderOf } from "../planning/external-table.ts";
import type { PinnedFile } from "../planning/families.ts";
import { quoted, type TrinoSql, trino, varchar } from "../trino-sql.ts";
import { allOf } from "./filter-sql.ts";

export const PATH = quoted("$path");
const SIZE = quoted("$file_size");
const MODIFIED = quoted("$file_modified_time");

/** Why Trino would not find the object under its own address, if so. */
export function whyUnreachable({ uri, key, modified }: StoredObject): string | undefined {
  if (modified === undefined) return `the store gives no modification time for [${uri}]`;
  if (/(^|\/)[_.][^/]*$/.test(key)) return `Trino passes over [${uri}], as its name starts with _ or a dot`;
  const isOdd = /(^|\/)\.{0,2}\/|\p{Cc}/u.test(key);
  return isOdd ? `Trino cannot address [${uri}], because of a control character or an empty folder name` : undefined;
}

/** Admits these versions of these files, and nothing else that their folders hold by now. */
export function pinSql(files: readonly PinnedFile[]): TrinoSql {
  const unit = timeUnitOf(files);
  return allOf([
    ...pathTests(files),
    among(SIZE, files, ({ size }) => trino`${size}`),
    among(modifiedSql(unit), files, ({ modified = 0 }) => trino`${Math.floor(modified / unit)}`),
  ]);
}

/**
 * A pin leaves out a file that has changed or that Trino cannot see, and no error says so. This statement is run after
 * the scan, and gives each file's size, time and rows. A file that is as listed now was so then.
 * It filters by path alone, which Trino judges once for a page and not for each row.
 */
export function witnessSql(table: TrinoSql, files: readonly PinnedFile[]): TrinoSql {
  const facts = [SIZE, modifiedSql(timeUnitOf(files)), trino`count(*)`].map((fact) => trino`CAST(${fact} AS varchar)`);
  const where = allOf(pathTests(files));
  return trino`SELECT ${PATH}, ${facts} FROM ${table} WHERE ${where} GROUP BY ${PATH}, ${SIZE}, ${MODIFIED}`;
}

/** The first file for which the rows of `witnessSql` do not vouch. */
export function firstUnseen(files: readonly PinnedFile[], witnessed: readonly string[][]): StoredObject | undefined {
  const unit = timeUnitOf(files);
  const seen = new Map(witnessed.map(([path, ...facts]) => [path, facts.join()]));
  return files.find(({ data: { object }, rows }) => {
    return seen.get(object.uri) !== [object.size, Math.floor((object.modified ?? 0) / unit), rows].join();
  })?.data.object;
}

/** Some stores list milliseconds, but give only seconds for an object that is asked for by name. */
function timeUnitOf(files: readonly PinnedFile[]): number {
  return files.some(({ data }) => (data.object.modified ?? 0) % SECOND === 0) ? SECOND : 1;
}

function modifiedSql(unit: number): TrinoSql {
  return trino`CAST(to_unixtime(${MODIFIED}) * ${SECOND} AS bigint) / ${unit}`;
}

function pathTests(files: readonly PinnedFile[]): TrinoSql[] {
  return [
    among(quoted(FOLDER), files, (object) => varchar(digest(folderOf(object)))),
    among(PATH, files, ({ uri }) => varchar(uri)),
  ];
}

function among(value: TrinoSql, files: readonly PinnedFile[], literalOf: (object: StoredObject) => TrinoSql): TrinoSql {
  return trino`${value} IN (${[...new Set(files.map(({ data }) => literalOf(data.object)))]})`;
}

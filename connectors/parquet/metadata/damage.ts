/** A file breaks the Parquet format. The message is the cause alone; whoever knows the file adds its name. */
export class Damage extends Error {}

export function required<T>(value: T | undefined, what: string): T {
  if (value === undefined) throw new Damage(`its metadata lacks ${what}`);
  return value;
}

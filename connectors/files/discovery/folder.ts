import { compareKeys, keyOf } from "../../storage/key-order.ts";
import type { ListingPage, StoredObject } from "../../storage/object-store.ts";

/**
 * What is known of the keys under a prefix. Knowledge only grows at the end, so whatever one scan has seen, a later one
 * sees the same.
 */
export class Folder {
  readonly prefix: string;
  /** Objects and sub-folders, in key order. */
  readonly entries: (StoredObject | Folder)[] = [];
  readonly #children = new Map<string, Folder>();
  #cursor = "";
  #complete = false;
  #size: number | undefined;

  constructor(prefix: string) {
    this.prefix = prefix;
  }

  /** The key of the last entry known. */
  get cursor(): string {
    return this.#cursor;
  }

  /** Whether all of `entries` is known. Sub-folders may still be unlisted. */
  get complete(): boolean {
    return this.#complete;
  }

  get untouched(): boolean {
    return !this.#complete && this.#cursor === "";
  }

  get children(): Folder[] {
    return [...this.#children.values()];
  }

  get objectCount(): number {
    return this.entries.length - this.#children.size;
  }

  /** The number of keys at any depth, once they are all known. */
  get size(): number | undefined {
    if (this.#size !== undefined || !this.#complete) return this.#size;
    let size = this.objectCount;
    for (const child of this.#children.values()) {
      const childSize = child.size;
      if (childSize === undefined) return undefined;
      size += childSize;
    }
    this.#size = size;
    return size;
  }

  has(childPrefix: string): boolean {
    return this.#children.has(childPrefix);
  }

  /** Takes in a page, deep or shallow, of the keys under this prefix that follow `after`. */
  absorb({ entries, truncated }: ListingPage, after: string): void {
    const grows = !this.#complete && this.#reaches(after);
    for (let at = 0; at < entries.length; ) {
      const entry = entries[at] as StoredObject | string;
      const key = keyOf(entry);
      const slash = key.indexOf("/", this.prefix.length);
      const name = slash < 0 ? key : key.slice(0, slash + 1);
      if (grows && compareKeys(name, this.#cursor) > 0) this.#add(name, slash < 0 ? entry : name);
      const first = at++;
      if (slash < 0 || typeof entry === "string") continue;
      while (at < entries.length && keyOf(entries[at] as StoredObject).startsWith(name)) at++;
      const inside = { entries: entries.slice(first, at), truncated: truncated && at === entries.length };
      this.#children.get(name)?.absorb(inside, after);
    }
    if (grows && !truncated) this.#complete = true;
  }

  /** Whether nothing unknown lies between the last entry and `after`. */
  #reaches(after: string): boolean {
    if (compareKeys(after, this.#cursor || this.prefix) <= 0) return true;
    return this.#children.has(this.#cursor) && after.startsWith(this.#cursor);
  }

  #add(name: string, entry: StoredObject | string): void {
    this.#cursor = name;
    if (name === this.prefix && name.endsWith("/")) return; // The folder's own marker.
    const added = typeof entry === "string" ? new Folder(entry) : entry;
    if (added instanceof Folder) this.#children.set(name, added);
    this.entries.push(added);
  }
}

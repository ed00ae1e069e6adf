import type { Access, ObjectStore, StoredObject } from "../../storage/object-store.ts";
import { Damage } from "./damage.ts";
import { type Footer, MAGIC, parseFooter } from "./footer.ts";

/** An object up to this size is read in one request, since a second would cost more than its bytes do. */
export const SMALL_OBJECT_BYTES = 128 * 1024;

const SHORTEST_TAIL = 32 * 1024;
const LONGEST_TAIL = 1024 * 1024;
/** The footer's length, then the magic bytes. */
const TRAILER_BYTES = 8;

/** Bytes of an object that are in memory. */
export interface HeldBytes {
  readonly start: number;
  readonly bytes: Buffer;
}

export interface LoadedFooter {
  readonly footer: Footer;
  /** The end of the object, or all of a small one, unless the footer came from the cache. */
  readonly tail?: HeldBytes;
}

export async function loadFooter(
  store: ObjectStore,
  object: StoredObject,
  access: Access,
  maxFooterSize: number,
): Promise<LoadedFooter> {
  const { size } = object;
  if (size < MAGIC.length + TRAILER_BYTES) throw new Damage(`it has only ${size} bytes, too few for Parquet`);
  const start = size - tailLength(size);
  const tail = await store.read(object, { start, end: size }, access);

  const magic = tail.toString("latin1", tail.length - MAGIC.length);
  if (magic === "PARE") throw new Damage("it is encrypted, and Sluice does not read encrypted Parquet");
  if (magic !== MAGIC) throw new Damage(`it does not end in [${MAGIC}], so it is cut short or is not Parquet`);
  const length = tail.readUInt32LE(tail.length - TRAILER_BYTES);
  const offset = size - TRAILER_BYTES - length;
  if (offset < MAGIC.length) throw new Damage(`its footer claims ${length} bytes, more than the file has`);
  if (length > maxFooterSize) {
    throw new Damage(`its footer has ${length} bytes, and [limits.max_footer_size] allows ${maxFooterSize}`);
  }

  const bytes =
    offset >= start
      ? tail.subarray(offset - start)
      : Buffer.concat([await store.read(object, { start: offset, end: start }, access), tail]);
  return { footer: parseFooter(bytes.subarray(0, length), offset), tail: { start, bytes: tail } };
}

/** Footers grow with their files. */
function tailLength(size: number): number {
  if (size <= SMALL_OBJECT_BYTES) return size;
  return Math.min(Math.max(SHORTEST_TAIL, Math.floor(size / 512)), LONGEST_TAIL);
}

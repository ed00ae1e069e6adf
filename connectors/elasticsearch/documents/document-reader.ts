import { METADATA_TYPES } from "../../contract/column.ts";
import { numberOf, parseJson, type Received, type ReceivedObject } from "../client/json.ts";
import { type Field, isText, sourceOnlyField } from "../mapping/field.ts";
import { narrowNumber, nearestStep } from "../mapping/narrow-number.ts";
import type { HitKey } from "../mapping/schema.ts";
import { convertLeaf, jsonText, leavesOf, semanticTexts, vectorOf } from "../reading/source-values.ts";
import type { WireValue } from "../reading/spool-batch.ts";
import { type DocumentColumn, unmappedColumn } from "./document-columns.ts";
import { JsonCursor, OPEN_BRACE, OPEN_BRACKET, QUOTE, withoutBlanks } from "./json-cursor.ts";
import { HAS_ESCAPES, IN_ARRAY, LEAF_SIZE, LeafLister } from "./leaf-lister.ts";
import { isPlainAddress, plainDecimal, plainInstant, plainWhole } from "./plain-values.ts";
import { HIT_KEYS } from "./raw-hits.ts";

/** Takes the values of one column, for the document that is being read. */
export interface ValueSink {
  /** A value of a column of text, in UTF-8. */
  addBytes(bytes: Buffer, start: number, end: number): void;
  add(value: WireValue): void;
  /** The document has an array here, however short. */
  noteArray(): void;
}

export interface Sinks {
  of(column: DocumentColumn): ValueSink;
  /** Undefined if that name cannot have a column. */
  ofUnmapped(column: DocumentColumn): ValueSink | undefined;
  ofMetadata(name: HitKey): ValueSink;
}

/** One column's use of a place in `_source`. */
interface Target {
  readonly field: Field;
  readonly sink: ValueSink;
  /** The usual spelling of its values, which needs no conversion. */
  readonly shortcut: "text" | "whole" | "instant" | "ip" | "double" | "boolean" | undefined;
  /** How many a whole number may have for that. */
  readonly digits: number;
}

/** A path in `_source`. */
interface Place {
  readonly path: string;
  readonly targets: Target[];
  readonly inner: Map<string, Place>;
  /** The keys met here so far, as they were written. */
  readonly keys: Map<string, Key>;
  /** Whether its fields take an object or an array as one value. */
  isWhole: boolean;
  /** Its path for the lister, once that has been taught a key for it. */
  number: number | undefined;
}

/** A key as documents write it, which may have dots. */
interface Key {
  readonly place: Place;
  /** What is left of it, if it leads into a place that is taken whole. */
  readonly rest: string | undefined;
}

/** Documents may have ids for keys, so only this many are remembered. */
const MAX_KEYS = 50_000;
const NULL_START = 0x6e;
const FALSE_START = 0x66;
/** A number of up to this many digits fits the type. */
const SAFE_DIGITS: Readonly<Record<string, number>> = { byte: 2, short: 4, integer: 9, long: 15 };

/** Hands each value in the hits of one schema to its column. Its cost follows the values, and not the mapping. */
export class DocumentReader {
  readonly #sinks: Sinks;
  readonly #metadata: Readonly<Record<HitKey, ValueSink>>;
  readonly #root: Place = { ...newPlace(""), number: 0 };
  readonly #lister = new LeafLister();
  /** By half their number. */
  readonly #numbered: Place[] = [this.#root];
  readonly #cursor = new JsonCursor();
  readonly #constants: Target[] = [];
  readonly #docValues: Target[] = [];
  /** What the document has at the places that are taken whole. */
  readonly #wholes = new Map<Place, Received[]>();
  #keys = 0;

  /** `schema` is the position of the hits' schema among those of the columns. */
  constructor(columns: readonly DocumentColumn[], schema: number, sinks: Sinks) {
    this.#sinks = sinks;
    this.#metadata = {
      _index: sinks.ofMetadata("_index"),
      _id: sinks.ofMetadata("_id"),
      _version: sinks.ofMetadata("_version"),
      _ignored: sinks.ofMetadata("_ignored"),
      _source: sinks.ofMetadata("_source"),
    };
    for (const column of columns) {
      const field = column.fields[schema];
      if (!field || column.sameAs !== undefined) continue;
      const target = targetOf(field, sinks.of(column));
      if (field.constant !== undefined) this.#constants.push(target);
      else if (field.sourcePath === undefined) this.#docValues.push(target);
      else {
        const place = field.sourcePath.split(".").reduce((outer, step) => innerOf(outer, step, true), this.#root);
        place.targets.push(target);
        place.isWhole ||= field.json === true || field.type === "dense_vector" || field.mapped === "semantic_text";
      }
    }
  }

  /** Reads the hit that lies between `start` and `end`. */
  read(bytes: Buffer, start: number, end: number): void {
    const cursor = this.#cursor;
    const metadata = this.#metadata;
    cursor.moveTo(bytes, start);
    while (cursor.nextKey()) {
      if (cursor.keyIs(HIT_KEYS.source)) this.#readSource(end);
      else if (cursor.keyIs(HIT_KEYS.index)) this.#readString(metadata._index);
      else if (cursor.keyIs(HIT_KEYS.id)) this.#readString(metadata._id);
      else if (cursor.keyIs(HIT_KEYS.version)) this.#readVersion();
      else if (cursor.keyIs(HIT_KEYS.ignored)) while (cursor.nextItem()) this.#readString(metadata._ignored);
      else if (this.#docValues.length > 0 && cursor.keyIs(HIT_KEYS.fields)) this.#readDocValues();
      else cursor.skipValue();
    }
    for (const { field, sink } of this.#constants) if (field.constant != null) sink.add(field.constant);
  }

  #readString(sink: ValueSink): void {
    const cursor = this.#cursor;
    const start = cursor.at;
    cursor.skipString();
    if (cursor.sawEscape) sink.add(JSON.parse(cursor.bytes.toString("utf8", start, cursor.at)));
    else sink.addBytes(cursor.bytes, start + 1, cursor.at - 1);
  }

  #readVersion(): void {
    const cursor = this.#cursor;
    const { bytes, at: start } = cursor;
    cursor.skipValue();
    const plain = plainWhole(bytes, start, cursor.at, SAFE_DIGITS.long as number);
    this.#metadata._version.add(Number.isNaN(plain) ? bytes.toString("latin1", start, cursor.at) : plain);
  }

  #readDocValues(): void {
    const found = parseJson<Record<string, readonly Received[]>>(this.#cursor.takeJson());
    for (const { field, sink } of this.#docValues) {
      const { name, scalingFactor } = field;
      for (const value of Object.hasOwn(found, name) ? (found[name] ?? []) : [])
        sink.add(scalingFactor ? nearestStep(numberOf(value), scalingFactor) : value);
    }
  }

  #readSource(hitEnd: number): void {
    const cursor = this.#cursor;
    const start = cursor.at;
    cursor.sawBlank = false;
    if (!this.#readListed(hitEnd)) this.#readValue(this.#root, 0);
    const sink = this.#metadata._source;
    if (cursor.sawBlank) {
      const compact = withoutBlanks(cursor.bytes.subarray(start, cursor.at));
      sink.addBytes(compact, 0, compact.length);
    } else sink.addBytes(cursor.bytes, start, cursor.at);
    if (this.#wholes.size === 0) return;
    for (const [{ targets }, found] of this.#wholes) for (const target of targets) addWhole(target, found);
    this.#wholes.clear();
  }

  /** False if the lister does not take the document, as it does not with a new key. */
  #readListed(hitEnd: number): boolean {
    const [cursor, lister] = [this.#cursor, this.#lister];
    const { bytes, at: base } = cursor;
    const count = lister.list(bytes.subarray(base, hitEnd));
    if (count < 0) return false;
    const { leaves } = lister;
    for (let at = 0; at < LEAF_SIZE * count; at += LEAF_SIZE) {
      const place = this.#numbered[(leaves[at] as number) >> 1] as Place;
      const start = base + (leaves[at + 1] as number);
      if (place.isWhole) {
        cursor.at = start;
        this.#keepWhole(place, undefined);
      } else this.#addScalars(place, start, base + (leaves[at + 2] as number), leaves[at + 3] as number);
    }
    cursor.at = base + lister.taken;
    cursor.sawBlank ||= lister.sawBlank;
    return true;
  }

  #readValue(place: Place, flags: number): void {
    const cursor = this.#cursor;
    const first = cursor.peek();
    if (first === OPEN_BRACKET) while (cursor.nextItem()) this.#readValue(place, IN_ARRAY);
    else if (first === OPEN_BRACE) {
      while (cursor.nextKey()) {
        const key = this.#lastKey(place);
        if (key.place.isWhole) this.#keepWhole(key.place, key.rest);
        else this.#readValue(key.place, flags);
      }
    } else {
      const start = cursor.at;
      cursor.skipValue();
      this.#addScalars(place, start, cursor.at, first === QUOTE && cursor.sawEscape ? flags | HAS_ESCAPES : flags);
    }
  }

  #keepWhole(place: Place, rest: string | undefined): void {
    const value = parseJson<Received>(this.#cursor.takeJson(), true);
    const found = this.#wholes.get(place) ?? [];
    found.push(rest === undefined ? value : ({ [rest]: value } as ReceivedObject));
    this.#wholes.set(place, found);
  }

  #addScalars(place: Place, start: number, end: number, flags: number): void {
    if (this.#cursor.bytes[start] === NULL_START) return;
    const { targets } = place;
    if (targets.length === 0) this.#addUnmapped(place);
    for (let at = 0; at < targets.length; at++) this.#addScalar(targets[at] as Target, start, end, flags);
  }

  #addScalar(target: Target, start: number, end: number, flags: number): void {
    const { bytes } = this.#cursor;
    if (flags & IN_ARRAY) target.sink.noteArray();
    if (flags & HAS_ESCAPES) addLeaf(target.sink, JSON.parse(bytes.toString("utf8", start, end)), target.field);
    else if (bytes[start] === QUOTE) addWritten(target, bytes, start + 1, end - 1);
    else addWritten(target, bytes, start, end);
  }

  #addUnmapped(place: Place): void {
    const sink = METADATA_TYPES.has(place.path) ? undefined : this.#sinks.ofUnmapped(unmappedColumn(place.path));
    if (sink) place.targets.push(targetOf(sourceOnlyField(place.path, "keyword"), sink));
  }

  #lastKey(outer: Place): Key {
    const cursor = this.#cursor;
    const { bytes, keyStart, keyEnd } = cursor;
    const written = bytes.toString("latin1", keyStart, keyEnd);
    const known = outer.keys.get(written);
    if (known) return known;

    const isKept = ++this.#keys <= MAX_KEYS;
    const steps = cursor.key.split(".");
    let place = outer;
    while (steps.length > 0 && !place.isWhole) place = innerOf(place, steps.shift() as string, isKept);
    const key = { place, rest: steps.length > 0 ? steps.join(".") : undefined };
    if (isKept) outer.keys.set(written, key);
    if (isKept && key.rest === undefined && outer.number !== undefined) {
      place.number ??= 2 * (this.#numbered.push(place) - 1) + Number(place.isWhole);
      this.#lister.teach(outer.number, bytes.subarray(keyStart, keyEnd), place.number);
    }
    return key;
  }
}

function newPlace(path: string): Place {
  return { path, targets: [], inner: new Map(), keys: new Map(), isWhole: false, number: undefined };
}

function innerOf(outer: Place, step: string, isKept: boolean): Place {
  const place = outer.inner.get(step) ?? newPlace(outer.path === "" ? step : `${outer.path}.${step}`);
  if (isKept) outer.inner.set(step, place);
  return place;
}

function targetOf(field: Field, sink: ValueSink): Target {
  return { field, sink, shortcut: shortcutOf(field), digits: SAFE_DIGITS[field.mapped] ?? 0 };
}

function shortcutOf({ type, dropsAbove, dateFormat }: Field): Target["shortcut"] {
  if (dropsAbove !== undefined) return undefined;
  if (isText(type)) return "text";
  if (type === "date") return dateFormat === undefined ? "instant" : undefined;
  if (type === "integer" || type === "long") return "whole";
  return type === "ip" || type === "double" || type === "boolean" ? type : undefined;
}

/** A value without its quotes, and with no escapes. */
function addWritten({ field, sink, shortcut, digits }: Target, bytes: Buffer, start: number, end: number): void {
  let number = Number.NaN;
  if (shortcut === "text" || (shortcut === "ip" && isPlainAddress(bytes, start, end))) {
    sink.addBytes(bytes, start, end);
    return;
  }
  if (shortcut === "boolean" && bytes[start - 1] !== QUOTE && (bytes[start] as number) >= FALSE_START) {
    sink.add(bytes[start] !== FALSE_START);
    return;
  }
  if (shortcut === "whole") number = plainWhole(bytes, start, end, digits);
  else if (shortcut === "instant") number = plainInstant(bytes, start, end);
  else if (shortcut === "double") number = narrowNumber(plainDecimal(bytes, start, end), field);
  if (Number.isFinite(number)) sink.add(number);
  else addLeaf(sink, bytes.toString("utf8", start, end), field);
}

/** What the type cannot hold is left out here, as in a query. */
function addLeaf(sink: ValueSink, leaf: Received, field: Field): void {
  const value = convertLeaf(leaf, field);
  const isDropped = field.dropsAbove !== undefined && String(value).length > field.dropsAbove;
  if (value !== undefined && value !== null && !isDropped) sink.add(value);
}

function addWhole({ field, sink }: Target, found: readonly Received[]): void {
  if (field.json) for (const text of jsonText(found, field)) sink.add(text);
  else {
    const leaves = leavesOf(field.mapped === "semantic_text" ? semanticTexts(found) : found);
    if (field.type === "dense_vector") for (const vector of vectorOf(leaves, field)) sink.add(vector);
    else for (const leaf of leaves) addLeaf(sink, leaf, field);
  }
}

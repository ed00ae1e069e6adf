import { Damage } from "./damage.ts";

/** The types of Thrift's compact protocol that Parquet uses. */
export const Wire = { boolean: 1, i8: 3, i16: 4, i32: 5, i64: 6, double: 7, binary: 8, list: 9, struct: 12 } as const;
const FALSE = 2;
const MAX_DEPTH = 32;

/** Bytes as a latin1 string, which holds on to no buffer and which `<` orders by unsigned bytes. */
export type Bytes = string;

export function utf8Bytes(text: string): Bytes {
  return Buffer.from(text).toString("latin1");
}

/** Parquet's 64-bit fields are counts and offsets, so a `number` holds them. */
type Value = boolean | number | Bytes | List | Struct;

interface List {
  readonly type: number;
  readonly items: readonly Value[];
}

/** Fields by id, each with its wire type, so that fields unknown to Sluice are written back as they came. */
export class Struct {
  readonly types: number[] = [];
  readonly values: Value[] = [];

  set(id: number, type: number, value: Value | undefined): this {
    if (value !== undefined) {
      this.types[id] = type;
      this.values[id] = value;
    }
    return this;
  }

  setList(id: number, type: number, items: readonly Value[]): this {
    return this.set(id, Wire.list, { type, items });
  }

  copy(): Struct {
    const copy = new Struct();
    this.types.forEach((type, id) => void copy.set(id, type, this.values[id]));
    return copy;
  }

  has(id: number): boolean {
    return this.types[id] !== undefined;
  }

  /** Which member of a union is set. */
  get member(): number {
    return this.types.length - 1;
  }

  number(id: number): number | undefined {
    const value = this.values[id];
    return typeof value === "number" ? value : undefined;
  }

  flag(id: number): boolean {
    return this.values[id] === true;
  }

  bytes(id: number): Bytes | undefined {
    const value = this.values[id];
    return typeof value === "string" ? value : undefined;
  }

  struct(id: number): Struct | undefined {
    const value = this.values[id];
    return value instanceof Struct ? value : undefined;
  }

  /** Empty if the field is absent or holds something else. */
  items(id: number): readonly Value[] {
    return this.types[id] === Wire.list ? (this.values[id] as List).items : [];
  }

  structs(id: number): Struct[] {
    return this.items(id).filter((item) => item instanceof Struct);
  }
}

/** Reads the struct at the start of `buffer`, and says how many bytes it took. */
export function decodeStruct(buffer: Buffer): { struct: Struct; length: number } {
  let at = 0;

  function advance(length: number): number {
    if (length > buffer.length - at) throw new Damage("its metadata ends too soon");
    at += length;
    return at - length;
  }

  function byte(): number {
    return buffer[advance(1)] as number;
  }

  function varint(): number {
    let value = 0;
    for (let scale = 1; scale < 2 ** 70; scale *= 128) {
      const next = byte();
      value += (next & 127) * scale;
      if (next < 128) return value;
    }
    throw new Damage("its metadata holds an endless number");
  }

  function zigzag(): number {
    const value = varint();
    return value % 2 === 0 ? value / 2 : -(value + 1) / 2;
  }

  function value(type: number, depth: number): Value {
    if (depth > MAX_DEPTH) throw new Damage("its metadata is nested too deeply");
    switch (type) {
      case Wire.boolean:
      case FALSE:
        return byte() === 1;
      case Wire.i8:
        return buffer.readInt8(advance(1));
      case Wire.i16:
      case Wire.i32:
      case Wire.i64:
        return zigzag();
      case Wire.double:
        return buffer.readDoubleLE(advance(8));
      case Wire.binary:
        return buffer.toString("latin1", advance(varint()), at);
      case Wire.list:
        return list(depth + 1);
      case Wire.struct:
        return struct(depth + 1);
      default:
        throw new Damage("its metadata is not valid Thrift");
    }
  }

  function list(depth: number): List {
    const header = byte();
    const length = header >> 4 === 15 ? varint() : header >> 4;
    const items: Value[] = [];
    while (items.length < length) items.push(value(header & 15, depth));
    return { type: header & 15, items };
  }

  function struct(depth: number): Struct {
    const result = new Struct();
    for (let id = 0, header = byte(); header !== 0; header = byte()) {
      id = header >> 4 === 0 ? zigzag() : id + (header >> 4);
      if (id < 0 || id > 32_767) throw new Damage("its metadata is not valid Thrift");
      const type = header & 15;
      if (type === Wire.boolean || type === FALSE) result.set(id, Wire.boolean, type === Wire.boolean);
      else result.set(id, type, value(type, depth));
    }
    return result;
  }

  return { struct: struct(0), length: at };
}

export function pushVarint(output: number[], value: number): void {
  let rest = value;
  for (; rest >= 128; rest = Math.floor(rest / 128)) output.push((rest % 128) + 128);
  output.push(rest);
}

export function encodeStruct(root: Struct): Buffer {
  const output: number[] = [];

  function zigzag(value: number): void {
    pushVarint(output, value < 0 ? -2 * value - 1 : 2 * value);
  }

  function write(type: number, value: Value): void {
    if (value instanceof Struct) {
      struct(value);
    } else if (typeof value === "object") {
      output.push((Math.min(value.items.length, 15) << 4) | value.type);
      if (value.items.length >= 15) pushVarint(output, value.items.length);
      for (const item of value.items) write(value.type, item);
    } else if (typeof value === "string") {
      pushVarint(output, value.length);
      for (let at = 0; at < value.length; at++) output.push(value.charCodeAt(at));
    } else if (typeof value === "boolean") {
      output.push(value ? Wire.boolean : FALSE);
    } else if (type === Wire.double) {
      output.push(...new Uint8Array(Float64Array.of(value).buffer));
    } else if (type === Wire.i8) {
      output.push(value & 255);
    } else {
      zigzag(value);
    }
  }

  function struct({ types, values }: Struct): void {
    let previous = 0;
    types.forEach((type, id) => {
      const value = values[id] as Value;
      const tag = value === false ? FALSE : type;
      const isNear = id > previous && id - previous <= 15;
      output.push(isNear ? ((id - previous) << 4) | tag : tag);
      if (!isNear) zigzag(id);
      if (type !== Wire.boolean) write(type, value);
      previous = id;
    });
    output.push(0);
  }

  struct(root);
  return Buffer.from(output);
}

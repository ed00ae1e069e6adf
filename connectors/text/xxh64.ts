const PRIME_1 = 0x9e3779b185ebca87n;
const PRIME_2 = 0xc2b2ae3d27d4eb4fn;
const PRIME_3 = 0x165667b19e3779f9n;
const PRIME_4 = 0x85ebca77c2b2ae63n;
const PRIME_5 = 0x27d4eb2f165667c5n;
const STRIPE_BYTES = 32;

/** The XXH64 hash with seed 0, whose low 32 bits are zstd's checksum. */
export class Xxh64 {
  readonly #lanes = BigUint64Array.of(PRIME_1 + PRIME_2, PRIME_2, 0n, -PRIME_1);
  #rest = Buffer.alloc(0);
  #length = 0;

  update(bytes: Uint8Array): void {
    this.#length += bytes.length;
    // A fresh buffer is aligned, so that it can be viewed as 64-bit words.
    const all = Buffer.allocUnsafeSlow(this.#rest.length + bytes.length);
    all.set(this.#rest);
    all.set(bytes, this.#rest.length);
    const whole = all.length - (all.length % STRIPE_BYTES);
    mixStripes(this.#lanes, new BigUint64Array(all.buffer, 0, whole / 8));
    this.#rest = all.subarray(whole);
  }

  digest(): bigint {
    const rest = this.#rest;
    let hash = PRIME_5;
    if (this.#length >= STRIPE_BYTES) {
      const [a = 0n, b = 0n, c = 0n, d = 0n] = this.#lanes;
      hash = rotate(a, 1n) + rotate(b, 7n) + rotate(c, 12n) + rotate(d, 18n);
      for (const lane of this.#lanes) hash = (hash ^ round(lane)) * PRIME_1 + PRIME_4;
    }
    hash += BigInt(this.#length);
    let at = 0;
    for (; at + 8 <= rest.length; at += 8) {
      hash = rotate(hash ^ round(rest.readBigUInt64LE(at)), 27n) * PRIME_1 + PRIME_4;
    }
    for (; at + 4 <= rest.length; at += 4) {
      hash = rotate(hash ^ (BigInt(rest.readUInt32LE(at)) * PRIME_1), 23n) * PRIME_2 + PRIME_3;
    }
    for (const byte of rest.subarray(at)) hash = rotate(hash ^ (BigInt(byte) * PRIME_5), 11n) * PRIME_1;
    return fold(fold(fold(hash, 33n) * PRIME_2, 29n) * PRIME_3, 32n);
  }
}

/** V8 compiles such sums and products to 64-bit instructions, but not shifts, so the rotation works on halves. */
function mixStripes(lanes: BigUint64Array, words: BigUint64Array): void {
  const halves = new Uint32Array(lanes.buffer);
  for (let at = 0; at < words.length; at++) {
    const lane = at & 3;
    lanes[lane] = BigInt.asUintN(64, (lanes[lane] as bigint) + (words[at] as bigint) * 0xc2b2ae3d27d4eb4fn);
    const low = halves[2 * lane] as number;
    const high = halves[2 * lane + 1] as number;
    halves[2 * lane] = (low << 31) | (high >>> 1);
    halves[2 * lane + 1] = (high << 31) | (low >>> 1);
    lanes[lane] = BigInt.asUintN(64, (lanes[lane] as bigint) * 0x9e3779b185ebca87n);
  }
}

function round(word: bigint): bigint {
  return rotate(word * PRIME_2, 31n) * PRIME_1;
}

function rotate(value: bigint, bits: bigint): bigint {
  const word = BigInt.asUintN(64, value);
  return BigInt.asUintN(64, word << bits) | (word >> (64n - bits));
}

function fold(value: bigint, bits: bigint): bigint {
  const word = BigInt.asUintN(64, value);
  return word ^ (word >> bits);
}

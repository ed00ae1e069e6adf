/** Marks work that was started early and may never be awaited, so that its failure is not an unhandled rejection. */
export function ahead<Value>(work: Promise<Value>): Promise<Value> {
  work.catch(() => undefined);
  return work;
}

/** Puts back what was taken from the front of `rest`. Stopping early stops `rest` too. */
export async function* prepend<Item>(taken: readonly Item[], rest: AsyncGenerator<Item>): AsyncGenerator<Item> {
  try {
    yield* taken;
    yield* rest;
  } finally {
    await rest.return(undefined);
  }
}

/** The first `bytes` or more of a stream, unless it ends sooner. */
export async function takeHead(chunks: AsyncGenerator<Buffer>, bytes: number): Promise<Buffer> {
  const taken: Buffer[] = [];
  for (let size = 0; size < bytes; ) {
    const next = await chunks.next();
    if (next.done) break;
    taken.push(next.value);
    size += next.value.length;
  }
  return taken.length === 1 ? (taken[0] as Buffer) : Buffer.concat(taken);
}

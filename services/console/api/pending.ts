import { SluiceError } from "../../../connectors/contract/errors.ts";
import { type Options, type Reply, readReply, send } from "./client.ts";

const SHORTEST_PAUSE = 25;
const LONGEST_PAUSE = 1000;
/** Behind a balancer, only one of the replicas knows the query. */
const MAX_MISSES = 30;
/** A query is lost if the computer sleeps. If it is lost again, its replica cannot be reached twice. */
const ATTEMPTS = 2;

/**
 * Asks for a slow query's answer now and then, and holds no connection in between. A browser has six to a server, so six
 * queries that hang would hold up every other request of every tab.
 */
export async function requestQuery<Body>(path: string, options: Options): Promise<Reply<Body>> {
  for (let attempt = 1; ; attempt++) {
    const askedAt = Date.now();
    const headers = { ...options.headers, ...(attempt <= ATTEMPTS && { prefer: "respond-async" }) };
    const response = await send("POST", path, { ...options, headers });
    if (response.status !== 202) return readReply(response, askedAt);
    const reply = await collect<Body>(`/_query/pending/${(await response.json()).id}`, askedAt, options.signal);
    if (reply) return reply;
  }
}

/** Undefined if the server no longer has the query. */
async function collect<Body>(path: string, startedAt: number, signal?: AbortSignal): Promise<Reply<Body> | undefined> {
  // If this does not arrive, the server gives the query up once nobody asks for it.
  const cancel = (): void => void send("DELETE", path, { outlivesPage: true }).catch(() => undefined);
  addEventListener("pagehide", cancel);
  signal?.addEventListener("abort", cancel);
  try {
    for (let misses = 0; misses < MAX_MISSES; ) {
      // So an answer is at most a twentieth late.
      const pause = misses > 0 ? 0 : Math.min((Date.now() - startedAt) / 20, LONGEST_PAUSE);
      await new Promise((resolve) => setTimeout(resolve, Math.max(pause, SHORTEST_PAUSE)));
      const askedAt = Date.now();
      const response = await send("GET", path, { signal }).catch((error) =>
        error instanceof SluiceError && error.status === 410 ? undefined : Promise.reject(error),
      );
      misses = response ? 0 : misses + 1;
      if (response?.status === 200) {
        const reply = await readReply<Body>(response, askedAt);
        return { ...reply, asOf: Math.min(reply.asOf, startedAt) };
      }
      await response?.text();
    }
    return undefined;
  } finally {
    removeEventListener("pagehide", cancel);
    signal?.removeEventListener("abort", cancel);
  }
}

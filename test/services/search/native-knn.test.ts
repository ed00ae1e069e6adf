import { afterEach, describe, expect, test } from "vitest";
import { startProxy } from "../../support/proxy.ts";
import { startSluice } from "../../support/server.ts";

// The test cluster has no kNN plugin, so these answers are a stand-in's.
const CLUSTERS = {
  elasticsearch: {
    version: { number: "9.1.0" },
    vector: { type: "dense_vector", dims: 2, similarity: "l2_norm" },
    knn: (k: number, filter: object) => ({
      field: "v",
      query_vector: [1, 0],
      k,
      num_candidates: Math.ceil(1.5 * k),
      filter,
    }),
  },
  opensearch: {
    version: { number: "3.0.0", distribution: "opensearch" },
    vector: { type: "knn_vector", dimension: 2, method: { space_type: "l2" } },
    knn: (k: number, filter: object) => ({ v: { vector: [1, 0], k, filter } }),
  },
};

const hit = (id: number, score: number, color = ["red"]) => ({
  _index: "items",
  _id: String(id),
  _score: score,
  _source: { v: [id, 0] },
  fields: { id: [id], color },
});
const HITS = [hit(1, 1), hit(2, 0.5)];
const RED = { term: { color: "red" } };
const QUERY =
  'FROM items METADATA _score | WHERE KNN(v, [1, 0]) AND color == "red" | SORT _score DESC | LIMIT 2 | KEEP id, _score';

const closers: (() => Promise<void>)[] = [];
afterEach(() => Promise.all(closers.splice(0).map((close) => close())));

describe.each(Object.entries(CLUSTERS))("native kNN on %s", (_, { version, vector, knn }) => {
  /** `answer` gives the hits of each search in turn, or a status to refuse it with. */
  async function connect(...answers: (readonly object[] | number)[]) {
    const server = await startSluice();
    // Every request is intercepted, so the target is never asked.
    const cluster = await startProxy(server.url);
    const properties = { id: { type: "long" }, color: { type: "keyword" }, v: vector };
    const settings = { "index.knn": "true", "index.number_of_shards": "1" };
    const searches: Record<string, unknown>[] = [];
    cluster.intercept(({ url, body }) => {
      const ok = (json: object) => ({ respond: { status: 200, body: json } });
      if (url === "/") return ok({ version });
      if (url.includes("_resolve"))
        return ok({ indices: [{ name: "items", attributes: ["open"] }], aliases: [], data_streams: [] });
      if (!url.includes("_search")) return ok({ items: { mappings: { properties }, settings } });
      const sent = JSON.parse(body);
      const isCounted = "track_total_hits" in sent && sent.size > 0 && "query" in sent;
      const hits = isCounted ? (answers[searches.push(sent) - 1] ?? answers.at(-1) ?? []) : [];
      if (typeof hits === "number")
        return {
          respond: { status: hits, body: { error: { type: "parsing_exception", reason: "unknown query [knn]" } } },
        };
      return ok({ _shards: { total: 1, failed: 0 }, hits: { total: { value: hits.length }, hits } });
    });
    closers.push(server.close, cluster.close);
    await server.register("data_source", "search", { type: "elasticsearch", settings: { endpoint: cluster.url } });
    return { server, searches };
  }

  test.each([true, false])("one request holds the filter and fetches no vector, with pushdown %s", async (pushdown) => {
    const { server, searches } = await connect(HITS);
    const { body, warnings } = await server.query(QUERY, { settings: { pushdown } });
    expect(body).toMatchObject({
      values: [
        [1, 1],
        [2, 0.5],
      ],
    });
    expect(warnings).toEqual([]);
    expect(searches).toMatchObject([{ size: 2, query: { knn: knn(2, RED) }, stored_fields: "_none_" }]);
  });

  test.each([true, false])("the request's filter goes inside it too, with pushdown %s", async (pushdown) => {
    const { server, searches } = await connect(HITS);
    await server.query("FROM items | WHERE KNN(v, [1, 0]) | LIMIT 3 | KEEP id", {
      filter: RED,
      settings: { pushdown },
    });
    expect(searches).toMatchObject([{ query: { bool: { must: [{ knn: knn(3, { bool: { filter: [RED] } }) }] } } }]);
  });

  test("SQL sends the same search", async () => {
    const { server, searches } = await connect(HITS);
    const query = "SELECT id, score FROM vector_search(items, [1, 0]) WHERE color = 'red' ORDER BY score DESC LIMIT 2";
    expect((await server.request("POST", "/_sql", { query })).body).toMatchObject({
      rows: [
        [1, 1],
        [2, 0.5],
      ],
    });
    expect(searches.at(-1)).toMatchObject({ size: 2, query: { knn: knn(2, RED) } });
  });

  test("more neighbours are asked for when a hit fails the filter", async () => {
    const both = hit(1, 1, ["blue", "red"]);
    const { server, searches } = await connect([both, hit(2, 0.5)], [both, hit(2, 0.5), hit(4, 0.125)]);
    expect((await server.query(QUERY)).body).toMatchObject({
      values: [
        [2, 0.5],
        [4, 0.125],
      ],
    });
    expect(searches.map(({ query }) => query)).toEqual([{ knn: knn(2, RED) }, { knn: knn(20, RED) }]);
  });

  test("a refused search becomes an exact scan by the mapping's metric", async () => {
    const { server } = await connect(400, [hit(4, 0), hit(2, 0), hit(1, 0)]);
    const { body, warnings } = await server.query(QUERY);
    expect(body).toMatchObject({
      values: [
        [1, 1],
        [2, 0.5],
      ],
    });
    expect(warnings).toEqual([expect.stringContaining("the cluster refused the kNN search")]);
  });

  test("a vector of another length is refused before any search", async () => {
    const { server, searches } = await connect();
    const { body } = await server.query("FROM items | WHERE KNN(v, [1, 0, 0]) | LIMIT 1");
    expect(body.error.reason).toBe("The query vector has 3 dimensions, but those of [v] have 2");
    expect(searches).toEqual([]);
  });
});

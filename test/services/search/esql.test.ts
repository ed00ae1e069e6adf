import { afterAll, beforeAll, expect, test } from "vitest";
import { createIndex, describeSearch, searchRequest } from "../../support/services.ts";
import { BOOKS, closeTo, type Library, nearest, openLibrary, summed } from "./library.ts";

const BEST = "SORT _score DESC, id | KEEP id, _score";
const match = (field: string, query: string, options = {}) => ({ match: { [field]: { query, ...options } } });
const phrase = (query: string, slop = 0) => ({ match_phrase: { body: { query, slop } } });
const queryString = (query: string, options = {}): [string, object] => [
  `QSTR(${JSON.stringify(query)}, ${JSON.stringify(options)})`,
  { query_string: { query, ...options } },
];

const CONDITIONS: [string, object][] = [
  ['body : "winter garden"', match("body", "winter garden")],
  [
    'MATCH(body, "winter garden", {"operator": "AND", "boost": 2})',
    match("body", "winter garden", { operator: "AND", boost: 2 }),
  ],
  ['MATCH_PHRASE(body, "red fox")', phrase("red fox")],
  ['MATCH_PHRASE(body, "fox red dog", {"slop": 3})', phrase("fox red dog", 3)],
  ['MATCH_PHRASE(body, "dog dog", {"slop": 1})', phrase("dog dog", 1)],
  [
    'title : "fox" AND pages > 200',
    { bool: { must: match("title", "fox"), filter: { range: { pages: { gt: 200 } } } } },
  ],
  ['title : "fox" | WHERE body : "dog"', { bool: { must: [match("title", "fox"), match("body", "dog")] } }],
  ['title : "fox" AND NOT body : "dog"', { bool: { must: match("title", "fox"), must_not: match("body", "dog") } }],
  [
    '(title : "fox" AND body : "dog") OR body : "garden"',
    { bool: { should: [{ bool: { must: [match("title", "fox"), match("body", "dog")] } }, match("body", "garden")] } },
  ],
  ...[
    "winter garden",
    "New York",
    "title:fox dog",
    "title:fox AND body:dog OR body:stone",
    "body:stone OR title:fox AND NOT body:red",
    "+title:red -body:dog body:garden^3",
    'body:"red fox"~2 && title:(lazy OR dog)^2',
    "title:Ga* OR title:d?g",
    "body:/ri.er/ AND pages:[100 TO 300}",
    "pages:>=400 || added:[2024-02-01 TO 2024-02-05]",
    "added:2024-03-15",
    "title:wintr~1",
    "NOT _exists_:shelf",
    'shelf:"New York" AND (-title:red)',
    "87",
    "",
  ].map((query) => queryString(query)),
  queryString("winter garden", { default_field: "body", default_operator: "AND" }),
  queryString("title:fox body:dog OR body:stone", { default_operator: "AND" }),
  queryString("stone", { fields: ["title^3", "body"] }),
  queryString("title:fox body:dog body:stone", { minimum_should_match: 2 }),
  [
    'KQL("title: fox or body: winter garden and not shelf: north")',
    queryString("title:fox OR (body:(winter garden) AND NOT shelf:north)")[1],
  ],
  [
    'KQL("""body: "red fox" and pages < 200 and shelf: *""")',
    queryString('body:"red fox" AND pages:<200 AND shelf:*')[1],
  ],
  ['KQL("shelf: new york", {"case_insensitive": true})', queryString("shelf:New*")[1]],
];

describeSearch("search in ES|QL", () => {
  let library: Library;
  beforeAll(async () => {
    library = await openLibrary();
  });
  afterAll(() => library.close());

  test.each(CONDITIONS)(
    "%s ranks an index as _search does, and finds the same rows in files",
    async (condition, query) => {
      const expected = await library.ranking(query);
      expect(expected.length > 0).toBe(!condition.startsWith('QSTR(""'));
      expect(await library.esql(`FROM hot METADATA _score | WHERE ${condition} | ${BEST}`)).toEqual(closeTo(expected));
      const ids = expected.map(([id]) => [id]).sort(([a = 0], [b = 0]) => a - b);
      expect(await library.esql(`FROM cold METADATA _score | WHERE ${condition} | SORT id, _score | KEEP id`)).toEqual(
        ids,
      );
    },
  );

  test.each([
    'FROM hot METADATA _score | WHERE body : "dog" | WHERE title : "red" AND pages > 60',
    'FROM hot, cold METADATA _score | WHERE QSTR("red OR (fox AND dog)")',
  ])("the best rows of %s cost as many documents", async (query) => {
    expect(await library.documentsFor("/_query", `${query} | SORT _score DESC | LIMIT 3`)).toBe(3);
  });

  test("SCORE gives each condition its own score, beside _score", async () => {
    const [title, body] = [
      new Map(await library.ranking(match("title", "fox"))),
      await library.ranking(match("body", "garden"), 8),
    ];
    const rows = await library.esql(
      'FROM hot METADATA _score | WHERE body : "garden" | EVAL own = SCORE(title : "fox") | SORT _score DESC, id | LIMIT 8 | KEEP id, _score, own',
    );
    expect(rows).toEqual(closeTo(body).map(([id, score]) => [id, score, expect.closeTo(title.get(id) ?? 0, 5)]));
  });

  test("scores hold over several shards and pages, in both languages", async () => {
    const index = await createIndex({
      settings: { number_of_shards: 2, max_result_window: 70 },
      mappings: { properties: { body: { type: "text" }, score: { type: "long" } } },
      documents: BOOKS.map(({ id, body }) => ({ score: id, body: `${body} page` })),
    });
    const scores = async (order: string) => {
      const body = { query: match("body", "page"), size: 60, sort: [{ score: order }], track_scores: true };
      const { hits } = await searchRequest("POST", `/${index}/_search`, body);
      return hits.hits.map((hit: { sort: number[]; _score: number }) => [hit.sort[0], hit._score]);
    };
    const expected = closeTo([...(await scores("asc")), ...(await scores("desc")).reverse()]);
    const query = `FROM search:${index} METADATA _score | WHERE body : "page" | EVAL again = SCORE(body : "page")`;
    expect(await library.esql(`${query} | WHERE again == _score | SORT score | KEEP score, again`)).toEqual(expected);
    expect(
      await library.sql(`SELECT source_score, score FROM text_search('search:${index}', 'page') ORDER BY 1`),
    ).toEqual(expected);
    await searchRequest("DELETE", `/${index}`);
  });

  test("a filter can test the score", async () => {
    const expected = (await library.ranking(match("body", "garden"))).filter(([, score]) => score > 0.6);
    expect(await library.esql(`FROM hot METADATA _score | WHERE _score > 0.6 AND body : "garden" | ${BEST}`)).toEqual(
      closeTo(expected),
    );
  });

  test("one query scores an index by BM25 and files by the words found", async () => {
    const hot = await library.ranking(match("title", "winter garden"));
    const cold = hot.map(([id]): [number, number] => [
      id,
      ["winter", "garden"].filter((word) => BOOKS[id]?.title.toLowerCase().includes(word)).length,
    ]);
    const expected = [...hot, ...cold].sort((a, b) => b[1] - a[1] || a[0] - b[0]);
    expect(await library.esql(`FROM hot, cold METADATA _score | WHERE title : "winter garden" | ${BEST}`)).toEqual(
      closeTo(expected),
    );
  });

  test("a field of a joined index is scored by the cluster", async () => {
    const query = `FROM cold METADATA _score | KEEP id, _score | LOOKUP JOIN hot ON id | WHERE body : "garden" | ${BEST}`;
    expect(await library.esql(query)).toEqual(closeTo(await library.ranking(match("body", "garden"))));
  });

  const VECTOR = [0.5, -0.25, 1];
  test.each(["hot", "cold"])("KNN finds the nearest rows of %s among those that pass the filters", async (source) => {
    const knn = `FROM ${source} METADATA _score | WHERE KNN(embedding, [${VECTOR}]`;
    const north = nearest(VECTOR, 5, ({ shelf, pages }) => shelf === "north" && pages > 100);
    expect(await library.esql(`${knn}) AND shelf == "north" | WHERE pages > 100 | ${BEST} | LIMIT 5`)).toEqual(
      closeTo(north),
    );
    const alike = nearest(VECTOR, 50).filter(([, score]) => 2 * score - 1 >= 0.9);
    expect(await library.esql(`${knn}, {"k": 50, "similarity": 0.9, "boost": 2}) | ${BEST}`)).toEqual(
      closeTo(alike.map(([id, score]) => [id, 2 * score])),
    );
  });

  test("KNN over two sources gives the nearest of both, and warns of the index's scan", async () => {
    const query = `FROM hot, cold METADATA _score | WHERE KNN(embedding, [${VECTOR}]) | ${BEST} | LIMIT 4`;
    expect(await library.esql(query)).toEqual(closeTo(nearest(VECTOR, 2).flatMap((row) => [row, row])));
    expect((await library.server.query(query)).warnings).toEqual([
      "Every vector of [embedding] in data source [search] is read, to find the nearest exactly: the cluster has no kNN index for it",
    ]);
  });

  test("vectors of another length are left out, with a warning", async () => {
    const { body, warnings } = await library.server.query("FROM hot | WHERE KNN(embedding, [1, 2]) | LIMIT 4");
    expect(body.values).toEqual([]);
    expect(warnings).toContain("Vectors of 3 dimensions in [embedding] are left out of a search in 2");
  });

  test("KNN OR MATCH adds the two scores", async () => {
    const query = `FROM hot METADATA _score | WHERE KNN(embedding, [${VECTOR}], {"k": 9}) OR title : "garden" | ${BEST}`;
    expect(await library.esql(query)).toEqual(
      summed(nearest(VECTOR, 9), await library.ranking(match("title", "garden"))),
    );
  });

  test("FUSE merges a text search and a vector search by rank", async () => {
    const lists = [await library.ranking(match("body", "garden"), 30), nearest(VECTOR, 30)];
    const branch = "SORT _score DESC, id | LIMIT 30";
    const query = `FROM hot METADATA _id, _index, _score
      | FORK (WHERE body : "garden" | ${branch}) (WHERE KNN(embedding, [${VECTOR}]) | ${branch}) | FUSE | ${BEST}`;
    expect(await library.esql(query)).toEqual(
      summed(...lists.map((list) => list.map(([id], at): [number, number] => [id, 1 / (61 + at)]))),
    );
  });
});

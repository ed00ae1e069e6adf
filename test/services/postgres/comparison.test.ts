import { DuckDBInstance } from "@duckdb/node-api";
import type pg from "pg";
import { afterAll, describe, expect, test } from "vitest";
import { startPostgres } from "../../support/servers/postgres.ts";
import { AS_SENT, connect, openShop, SHOP } from "./shop.ts";
import { ANSWERED, DIFFERING, FAILING, LACKING, UNSUPPORTED, WITH_PARAMETERS } from "./statements.ts";

const [NUMERIC, FLOAT8, JSON_OID] = [1700, 701, 114];
/** `varchar` and `name` are `text` in Sluice, and `jsonb` is `json`. */
const SAME_TYPE: Readonly<Record<number, number>> = { 1043: 25, 19: 25, 3802: JSON_OID };

const [server, shop] = await Promise.all([startPostgres(), openShop()]);
afterAll(() => server.stop());
const [real, sluice] = [await connect(server.url), await connect(shop.postgresUrl)];
await real.query(SHOP);

const typesOf = ({ fields }: pg.QueryResult) => fields.map(({ dataTypeID }) => SAME_TYPE[dataTypeID] ?? dataTypeID);

async function compare(text: string, values?: unknown[]) {
  const query = { text, values, ...AS_SENT };
  const [expected, actual] = await Promise.all([real.query(query), sluice.query(query)]);
  const [wanted, given] = [typesOf(expected), typesOf(actual)];

  /** Gives PostgreSQL's cell if Sluice's differs only as the manual says that it may. */
  function settled(cell: string | null, truth: string | null | undefined, at: number) {
    if (cell === null || truth === null || truth === undefined) return cell;
    const bare = (digits: string) => digits.replace(/(\.\d*?)0+$/, "$1").replace(/\.$/, "");
    const isSame =
      wanted[at] === JSON_OID
        ? JSON.stringify(JSON.parse(cell)) === JSON.stringify(JSON.parse(truth))
        : given[at] === FLOAT8 && (wanted[at] === NUMERIC || truth.replace(/^\D*0*|\D/g, "").length > 14)
          ? Math.abs(Number(cell) - Number(truth)) <= 1e-14 * Math.abs(Number(truth))
          : wanted[at] === NUMERIC && bare(cell) === bare(truth);
    return isSame ? truth : cell;
  }

  // A numeric with no bound on its digits, such as a quotient, is a float8.
  const types = given.map((type, at) => (type === FLOAT8 && wanted[at] === NUMERIC ? NUMERIC : type));
  const differences = expected.fields.flatMap(({ name }, at) => {
    const truths = expected.rows.map((row) => row[at]);
    const cells = actual.rows.map((row, line) => settled(row[at], truths[line], at));
    const [ours, theirs] = [
      [actual.fields[at]?.name, types[at], ...cells],
      [name, wanted[at], ...truths],
    ].map((column) => JSON.stringify(column));
    return ours === theirs ? [] : `column ${at + 1} is ${ours}, and not ${theirs}`;
  });
  expect(actual.fields.length).toBe(expected.fields.length);
  expect(differences, differences.join("\n")).toEqual([]);
}

describe.each(Object.entries(ANSWERED))("%s", (_, statements) => {
  test.each(statements)("%s", (text) => compare(text));
});

// A source's instants have no zone, so these see the same column with one.
const ZONED =
  "WITH orders AS (SELECT id, customer, name, price, ratio, paid, day, placed, tags, weight, sent::timestamptz AS sent FROM public.orders)";
const withInstants = Object.values(ANSWERED)
  .flat()
  .filter((text) => /^SELECT .*\bsent\b/.test(text) && !text.includes("public"));
test.each(withInstants)("with a zone, %s", (text) => compare(`${ZONED} ${text}`));

test("a word that PostgreSQL does not reserve is a name", async () => {
  const duckDb = await (await DuckDBInstance.create()).connect();
  const keywords = await duckDb.runAndReadAll(
    "SELECT keyword_name FROM duckdb_keywords() WHERE keyword_category <> 'unreserved'",
  );
  const reserved = (await real.texts("SELECT word FROM pg_get_keywords() WHERE catcode IN ('R', 'T')")).flat();
  const words = keywords
    .getRows()
    .map(String)
    .filter((word) => !reserved.includes(word));
  expect(words).toContain("at");
  for (const word of words) {
    const text = `SELECT abs(${word}) AS ${word} FROM (SELECT 1 AS "${word}") t WHERE ${word} > 0 GROUP BY ${word} ORDER BY ${word}`;
    await compare(text).catch(({ message }) => expect.soft(message, word).toBeUndefined());
  }
});

test.each(WITH_PARAMETERS)("%s", (text, ...values) => compare(text, values));

test.each(FAILING)("both refuse %s", async (text) => {
  const stateOf = (client: pg.Client) =>
    client.query(text).then(
      () => "none",
      ({ code }) => code,
    );
  const expected = await stateOf(real);
  expect(expected).not.toBe("none");
  const { code, message } = await sluice.query(text).catch((error) => error);
  expect(code, message).toBe(expected);
});

test.each(UNSUPPORTED)("only Sluice refuses %s", async (text) => {
  await real.query(text);
  const { code, message } = await sluice.query(text).catch((error) => error);
  expect(code, message).toBe("0A000");
});

test.each(LACKING)("Sluice lacks %s", async (text) => {
  await real.query(text);
  await expect(sluice.query(text)).rejects.toMatchObject({ code: expect.stringMatching(/^(?:22|42)/) });
});

test.each(DIFFERING)("the manual says that %s differs", async (text, ours, theirs) => {
  expect([await sluice.texts(text), await real.texts(text)]).toEqual([[[ours]], [[theirs]]]);
});

test("every letter changes its case alike", async () => {
  const changed = `SELECT n, upper(chr(n)), lower(chr(n)) FROM generate_series(1, 55295) n
    WHERE upper(chr(n)) <> chr(n) OR lower(chr(n)) <> chr(n) ORDER BY n`;
  const [ours, theirs] = [await sluice.texts(changed), await real.texts(changed)];
  // PostgreSQL takes the letters from the machine's C library, whose Unicode may be older or newer.
  const known = new Set(ours.map(([code]) => code).filter((code) => theirs.some(([other]) => other === code)));
  const settled = (rows: typeof ours) => rows.filter(([code]) => Number(code) < 0x180 || known.has(code));
  expect(known.size).toBeGreaterThan(2000);
  expect(settled(ours)).toEqual(settled(theirs));
});

test("a type that the engine lacks is refused without advice to install it", async () => {
  await expect(sluice.query("SELECT '10.0.0.1'::inet")).rejects.toThrow(/"inet" is not available$/);
});

test("a series is streamed, however long it is", async () => {
  for (const text of [
    "SELECT * FROM generate_series(1, 100000000000) LIMIT 2",
    "SELECT generate_series(1, 100000000000) LIMIT 2",
  ])
    expect((await sluice.query({ text, ...AS_SENT })).rows).toEqual([["1"], ["2"]]);
});

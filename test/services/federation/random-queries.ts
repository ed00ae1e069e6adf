import fc from "fast-check";

export const WORDS = ["a", "B", "ab", "a*b", "", "New York", "a long word indeed", "é", "😀"];
export const INSTANTS = [
  "1969-12-31T23:59:59.999Z",
  "2024-01-31T23:30:00.000Z",
  "2024-02-01T00:00:00.000Z",
  "2024-03-15T12:00:00.500Z",
];
/** Sums of these are exact in any order. */
export const FRACTIONS = [-1.5, 0, 0.25, 2, 1024.5];

const pick = fc.constantFrom;
const join = (separator: string, ...parts: fc.Arbitrary<string>[]) =>
  fc.tuple(...parts).map((each) => each.filter(Boolean).join(separator));
const spaced = (...parts: fc.Arbitrary<string>[]) => join(" ", ...parts);
const quoted = (values: string[]) => pick(...values.map((value) => JSON.stringify(value)));
const listOf = (item: fc.Arbitrary<string>) =>
  fc.array(item, { minLength: 1, maxLength: 3 }).map((items) => `(${items.join(", ")})`);

const comparison = pick("==", "!=", "<", "<=", ">", ">=");
const number = pick("-1", "0", "1", "2", "3", "0.25", "2.5", "3000000000");
const numeric = pick("n", "d", "part", "id", "n + 1");

const leaf = fc.oneof(
  spaced(numeric, comparison, number),
  spaced(numeric, pick("IN", "NOT IN"), listOf(fc.oneof(number, pick("null")))),
  spaced(pick("s"), comparison, quoted(WORDS)),
  spaced(pick("s"), pick("IN", "NOT IN"), listOf(quoted(WORDS))),
  spaced(pick("s"), pick("LIKE", "NOT LIKE"), quoted(["a*", "*b", "?", "a\\*b", "*o*", "*"])),
  spaced(pick("t", "DATE_TRUNC(1 month, t)"), comparison, quoted(INSTANTS)),
  spaced(pick("n", "d", "s", "t", "b"), pick("IS NULL", "IS NOT NULL")),
  pick("b", "b == false", "MV_COUNT(s) > 1", '_class == "index"', 'DATE_EXTRACT("year", t) == 2024'),
);

const { condition } = fc.letrec<{ condition: string }>((tie) => ({
  condition: fc.oneof(
    { maxDepth: 2 },
    { arbitrary: leaf, weight: 3 },
    spaced(tie("condition"), pick("AND", "OR"), tie("condition")).map((both) => `(${both})`),
    tie("condition").map((each) => `NOT (${each})`),
  ),
}));

const optional = (command: fc.Arbitrary<string>) => fc.oneof(pick(""), command);
const where = optional(spaced(pick("WHERE"), condition));

const measure = spaced(
  pick(
    "COUNT(*)",
    "COUNT(s)",
    "COUNT(n)",
    "SUM(n)",
    "SUM(d)",
    "AVG(n)",
    "MIN(n)",
    "MAX(d)",
    "MIN(s)",
    "MAX(s)",
    "MIN(t)",
    "MAX(t)",
    "MAX(b)",
  ),
  fc.oneof({ arbitrary: pick(""), weight: 3 }, spaced(pick("WHERE"), leaf)),
);
const keys = fc.subarray(
  ["s", "n", "b", "part", "_name", "d", "BUCKET(t, 1 month)", "BUCKET(t, 3 hours)", "BUCKET(d, 2)", "n % 2"],
  { maxLength: 2 },
);
const stats = fc
  .tuple(fc.array(measure, { minLength: 1, maxLength: 3 }), keys)
  .map(
    ([measures, by]) =>
      `STATS ${measures.map((each, at) => `m${at} = ${each}`).join(", ")}${by.length > 0 ? ` BY ${by.join(", ")}` : ""}`,
  );

/** `id` is unique across the sources, so the rows of a top-N are decided. */
const top = fc
  .tuple(
    pick("n", "d", "s", "t", "b", "part"),
    pick("ASC", "DESC"),
    pick("", "NULLS FIRST", "NULLS LAST"),
    pick(1, 3, 20),
  )
  .map(([key, direction, nulls, count]) => `SORT ${key} ${direction} ${nulls}, id | LIMIT ${count} | KEEP id`);

/** Queries whose rows, as a set, do not depend on the plan. The sources have `id`, `n`, `d`, `s`, `t`, `b` and `part`. */
export function randomQuery(index: string, dataset: string) {
  const source = pick(index, dataset, `${index}, ${dataset}`).map((names) => `FROM ${names} METADATA _class, _name`);
  const key = pick("n", "s", "part", "t", "d", "b");
  const side = (name: string) => join(" | ", source, where).map((rows) => `${rows} | KEEP ${name}`);
  const joined = key.chain((name) =>
    fc.oneof(
      fc
        .tuple(pick("LEFT OUTER", "INNER"), side(`${name}, id`))
        .map(([type, rows]) => `${type} JOIN (${rows} | RENAME id AS other) ON ${name}`),
      fc.tuple(pick("IN", "NOT IN"), side(name)).map(([test, rows]) => `WHERE ${name} ${test} (${rows})`),
    ),
  );
  const middle = fc.oneof(
    { arbitrary: pick(""), weight: 4 },
    { arbitrary: joined, weight: 3 },
    pick("MV_EXPAND s", "EVAL n = n * 2", "INLINE STATS d = MAX(d) BY part", "SORT id | LIMIT 25"),
  );
  const ending = fc.oneof({ arbitrary: stats, weight: 2 }, top, pick("KEEP id, n, d, s, t, b"));
  return join(" | ", source, where, middle, where, ending, pick("LIMIT 100000"));
}

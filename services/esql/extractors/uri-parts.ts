import { type Sql, sql, text } from "../../../connectors/contract/sql.ts";
import type { CallContext } from "../functions/definition.ts";
import { illegalArgument } from "../functions/numeric/failures.ts";
import { percentDecodedSql } from "../functions/string/encodings.ts";
import { defineExtractor, type Extractor, type Output } from "./extractor.ts";

const SCHEME = "[A-Za-z][A-Za-z0-9+.-]*";
const LABEL = "[A-Za-z0-9](?:[A-Za-z0-9-]*[A-Za-z0-9])?";
const IPV6 = String.raw`\[[[:xdigit:]:.]+(?:%\w+)?\]`;

/** Characters that may stand anywhere, with `extra` ones. */
function allowed(extra: string): string {
  return String.raw`(?:[\w!$&'()*+,;=.~@${extra}-]|%[[:xdigit:]]{2}|[^\x00-\xa0\pZ])`;
}

const QUERY = `${allowed(String.raw`:/?\[\]`)}*`;
const AUTHORITY = String.raw`//(?:(?:${allowed(":")}*@)?${IPV6}(?::\d*)?|${allowed(":")}*)`;
const ROOTED_PATH = `(?:/${allowed(":/")}*)?`;

/** RFC 2396, by which Elasticsearch judges. */
const WELL_FORMED = text(
  `(?:${SCHEME}:${allowed(String.raw`:?\[\]`)}${QUERY}` +
    String.raw`|(?:(?:${SCHEME}:)?${AUTHORITY}|${SCHEME}:/|${allowed("")}*)${ROOTED_PATH}(?:\?${QUERY})?` +
    String.raw`|${SCHEME}:/${allowed(":/")}*(?:\?${QUERY})?)(?:#${QUERY})?`,
);

/** Elasticsearch also takes these with blanks and other stray characters, and then decodes nothing. */
const TOLERATED = text(
  String.raw`(?is)(?:https?|ftp|file):(?://(?:[^/?#]*@)?(?:${IPV6}|[^:/?#\s]*)(?::\d*)?(?:[/?#].*)?|(?:/?[^/].*))`,
);

const PARTS = text(
  String.raw`(?s)^(?:(${SCHEME}):)?(?://(?:([^/?#]*)@)?(\[[^/?#]*\]|[^:/?#]*)(?::([^/?#]*))?)?([^?#]*)(?:\?([^#]*))?(?:#(.*))?$`,
);
const PART_NAMES = ["scheme", "user_info", "host", "port", "path", "query", "fragment"].map(text);

const HOST = text(
  String.raw`${IPV6}|\d+\.\d+\.\d+\.\d+|${LABEL}\.?|(?:${LABEL}\.)+[A-Za-z](?:[A-Za-z0-9-]*[A-Za-z0-9])?\.?`,
);

function matchSql(string: Sql, { bind, fail }: CallContext): Sql {
  return bind(sql`regexp_full_match(${string}, ${WELL_FORMED})`, (strict) =>
    bind(
      sql`CASE WHEN ${strict} OR regexp_full_match(${string}, ${TOLERATED})
        THEN regexp_extract_all(${string}, ${PARTS}, [${PART_NAMES}])[1] END`,
      (parts) => {
        const hasServer = sql`NOT ${strict} OR (regexp_full_match((${parts}).host, ${HOST})
          AND regexp_full_match(coalesce((${parts}).port, ''), '\d*'))`;
        // As in `mailto:ada@example.com`, which has neither path nor query.
        const isOpaque = sql`${strict} AND (${parts}).scheme IS NOT NULL AND (${parts}).host IS NULL
          AND NOT starts_with((${parts}).path, '/')`;
        const failure = fail(illegalArgument`unable to parse URI [${string}]`, sql`BOOLEAN`);
        return sql`struct_pack(parts := ${parts}, has_server := ${hasServer}, has_path := NOT (${isOpaque}),
          is_strict := CASE WHEN ${parts} IS NULL AND ${string} IS NOT NULL THEN ${failure} ELSE ${strict} END)`;
      },
    ),
  );
}

type Part = (uri: Sql, context: CallContext) => Sql;

function decoded(field: Sql, when: (uri: Sql) => Sql): Part {
  return (uri, context) =>
    context.bind(
      sql`CASE WHEN ${when(uri)} THEN (${uri}).parts.${field} END`,
      (raw) =>
        sql`CASE WHEN (${uri}).is_strict AND contains(${raw}, '%') THEN ${percentDecodedSql(raw, context)} ELSE ${raw} END`,
    );
}

/** The first group of `pattern` in another part, or NULL if it does not match. */
function within(part: Part, pattern: string): Part {
  return (uri, context) => sql`regexp_extract_all(${part(uri, context)}, ${text(pattern)}, 1)[1]`;
}

const path = decoded(sql`path`, (uri) => sql`(${uri}).has_path`);
const userInfo = decoded(sql`user_info`, (uri) => sql`(${uri}).has_server`);

const COLUMNS: Readonly<Record<string, Part>> = {
  domain: (uri) => sql`CASE WHEN (${uri}).has_server THEN (${uri}).parts.host END`,
  fragment: decoded(sql`fragment`, () => sql`true`),
  path,
  extension: within(path, String.raw`\.([^./]*)$`),
  port: (uri) => sql`CASE WHEN (${uri}).has_server THEN TRY_CAST((${uri}).parts.port AS INTEGER) END`,
  query: decoded(sql`query`, (uri) => sql`(${uri}).has_path`),
  scheme: (uri) => sql`(${uri}).parts.scheme`,
  user_info: userInfo,
  username: within(userInfo, "^([^:]*):"),
  password: within(userInfo, "(?s):(.*)"),
};

export function uriParts(): Extractor {
  const outputs = Object.entries(COLUMNS).map(
    ([name, part]): Output => ({
      name,
      type: name === "port" ? "integer" : "keyword",
      values: (uri, context) => [part(uri, context)],
    }),
  );
  return defineExtractor({ command: "URI_PARTS", takesMultiValues: false, match: matchSql, outputs });
}

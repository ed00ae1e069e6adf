import { type Sql, sql } from "../../../connectors/contract/sql.ts";

/** Types that behave alike. A string literal is `unknown` until its place gives it a type. */
export type Kind =
  | "boolean"
  | "whole"
  | "numeric"
  | "float"
  | "text"
  | "bytes"
  | "date"
  | "time"
  | "timestamp"
  | "timestamptz"
  | "interval"
  | "uuid"
  | "json"
  | "array"
  | "unknown"
  | "null";

export interface PostgresType {
  /** As in `pg_type`. */
  readonly name: string;
  /** As `format_type` gives it. */
  readonly title: string;
  readonly oid: number;
  readonly kind: Kind;
  /** Bytes of a value, or -1 where that varies. */
  readonly size: number;
  /** DuckDB's type for it. */
  readonly stored: Sql;
  readonly element?: PostgresType;
}

type Row = [name: string, title: string, oid: number, arrayOid: number, kind: Kind, size: number, stored: Sql];

const ROWS: readonly Row[] = [
  ["bool", "boolean", 16, 1000, "boolean", 1, sql`BOOLEAN`],
  ["int2", "smallint", 21, 1005, "whole", 2, sql`SMALLINT`],
  ["int4", "integer", 23, 1007, "whole", 4, sql`INTEGER`],
  ["int8", "bigint", 20, 1016, "whole", 8, sql`BIGINT`],
  ["oid", "oid", 26, 1028, "whole", 4, sql`BIGINT`],
  ["float4", "real", 700, 1021, "float", 4, sql`FLOAT`],
  ["float8", "double precision", 701, 1022, "float", 8, sql`DOUBLE`],
  ["numeric", "numeric", 1700, 1231, "numeric", -1, sql`DECIMAL(38, 0)`],
  ["text", "text", 25, 1009, "text", -1, sql`VARCHAR`],
  ["varchar", "character varying", 1043, 1015, "text", -1, sql`VARCHAR`],
  ["bpchar", "character", 1042, 1014, "text", -1, sql`VARCHAR`],
  ["name", "name", 19, 1003, "text", 64, sql`VARCHAR`],
  ["bytea", "bytea", 17, 1001, "bytes", -1, sql`BLOB`],
  ["date", "date", 1082, 1182, "date", 4, sql`DATE`],
  ["time", "time without time zone", 1083, 1183, "time", 8, sql`TIME`],
  ["timestamp", "timestamp without time zone", 1114, 1115, "timestamp", 8, sql`TIMESTAMP`],
  ["timestamptz", "timestamp with time zone", 1184, 1185, "timestamptz", 8, sql`TIMESTAMPTZ`],
  ["interval", "interval", 1186, 1187, "interval", 16, sql`INTERVAL`],
  ["uuid", "uuid", 2950, 2951, "uuid", 16, sql`UUID`],
  ["json", "json", 114, 199, "json", -1, sql`JSON`],
  ["jsonb", "jsonb", 3802, 3807, "json", -1, sql`JSON`],
];

const TYPES = ROWS.flatMap(([name, title, oid, arrayOid, kind, size, stored]): PostgresType[] => {
  const element = { name, title, oid, kind, size, stored };
  const array = { name: `_${name}`, title: `${title}[]`, oid: arrayOid, size: -1, stored: sql`${stored}[]`, element };
  return [element, { ...array, kind: "array" }];
});
const BY_NAME = new Map(TYPES.map((type) => [type.name, type]));
const BY_OID = new Map(TYPES.map((type) => [type.oid, type]));

/** DuckDB's names for each, in lower case. */
const STORED_AS: ReadonlyMap<string, string> = new Map(
  Object.entries({
    bool: "boolean",
    int2: "tinyint,utinyint,smallint",
    int4: "usmallint,integer,int",
    int8: "uinteger,bigint",
    numeric: "decimal,ubigint,hugeint,uhugeint,bignum",
    float4: "float,real",
    float8: "double",
    bytea: "blob",
    time: "time_ns",
    timestamp: "timestamp_s,timestamp_ms,timestamp_ns",
    timestamptz: "timestamp with time zone",
    json: "struct,map,union,variant,tuple",
  }).flatMap(([name, stored]) => stored.split(",").map((each): [string, string] => [each, name])),
);

const LIST = /\[\d*\]$/;

export function typeNamed(name: string): PostgresType {
  return BY_NAME.get(name) as PostgresType;
}

export function typeWithOid(oid: number): PostgresType | undefined {
  return BY_OID.get(oid);
}

export function arrayOf(type: PostgresType): PostgresType {
  return BY_NAME.get(`_${type.name}`) ?? type;
}

/** For the name of a single value's type in either system, without its parameters. */
export function knownType(name: string): PostgresType | undefined {
  const lower = name.toLowerCase();
  return BY_NAME.get(STORED_AS.get(lower) ?? lower);
}

/** The type of the items, if DuckDB's `type` is a list. */
export function itemTypeOf(type: string): string | undefined {
  return LIST.test(type) ? type.replace(LIST, "") : undefined;
}

/** How a client sees one of DuckDB's types. What nests is `json`, and what PostgreSQL lacks is `text`. */
export function postgresTypeOf(type: string): PostgresType {
  const item = itemTypeOf(type);
  if (type === "VARCHAR") return typeNamed("text");
  if (item === undefined) return knownType(type.split("(")[0] as string) ?? typeNamed("text");
  const element = postgresTypeOf(item);
  return element.kind === "array" || element.kind === "json" ? typeNamed("json") : arrayOf(element);
}

const FAMILIES: Partial<Record<Kind, string>> = {
  text: "text",
  boolean: "boolean",
  bytes: "bytes",
  uuid: "uuid",
  interval: "time",
  time: "time",
  ...{ whole: "number", numeric: "number", float: "number" },
  ...{ date: "instant", timestamp: "instant", timestamptz: "instant" },
};

/** Why PostgreSQL has no comparison of these, where DuckDB would cast one to the other. */
export function mismatchOf(types: readonly PostgresType[]): string | undefined {
  const [first, ...others] = types.filter(({ kind }) => FAMILIES[kind]);
  const other = first && others.find(({ kind }) => FAMILIES[kind] !== FAMILIES[first.kind]);
  return other && `Cannot compare values of type ${first.title} and ${other.title}. Cast one of them`;
}

/** PostgreSQL's `atttypmod`. */
export function modifierOf(type: string): number {
  const [, precision, scale] = /^DECIMAL\((\d+), ?(\d+)\)(?:\[\d*\])?$/.exec(type) ?? [];
  return precision ? (Number(precision) << 16) + Number(scale) + 4 : -1;
}

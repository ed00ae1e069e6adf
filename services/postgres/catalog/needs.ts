import { is, isName, type Token } from "../../sql/syntax/tokens.ts";

/** A test that a statement makes of a table's name or OID. */
export interface TableTest {
  readonly operator: "=" | "like";
  /** Strings, numbers or parameters. */
  readonly values: readonly Token[];
}

/** What must be in the catalog before a statement can run there. */
export interface CatalogNeeds {
  readonly tables: boolean;
  /** The tables whose columns it can see: those that pass any of the tests. */
  readonly columns: "all" | readonly TableTest[];
  /** The names in its FROM clauses that are not the catalog's. */
  readonly others: readonly string[];
}

/** These say the same whichever tables exist. */
const STATIC = `aggregate am amop amproc auth_members authid available_extension_versions available_extensions cast collation
  conversion database db_role_setting enum event_trigger extension foreign_data_wrapper foreign_server group language
  namespace opclass operator opfamily proc range roles settings shadow shdescription tablespace timezone_abbrevs
  timezone_names type user user_mapping user_mappings description locks cursors prepared_statements prepared_xacts`;
const ABOUT_TABLES = `attrdef attribute class constraint default_acl depend foreign_table index indexes inherits init_privs
  largeobject largeobject_metadata matviews partitioned_table policies policy publication publication_namespace
  publication_rel publication_tables replication_slots rewrite rules seclabel seclabels sequence sequences shdepend
  statistic statistic_ext stats subscription tables trigger views`;
const RELATIONS = new Map(
  [STATIC, ABOUT_TABLES].flatMap((names) =>
    names.split(/\s+/).map((name): [string, boolean] => [`pg_${name}`, names === ABOUT_TABLES]),
  ),
);
const STATISTICS = /^pg_(?:stat|statio)_(?:(?:all|user|sys|xact)_\w+|activity|database|ssl|gssapi|replication)$/;
/** Calls that only the catalog can answer. The engine has `pg_typeof`, `pg_size_pretty` and the connection's facts. */
const FUNCTIONS =
  /^(?:pg_(?!typeof$|size_pretty$|backend_pid$)\w+|has_\w+_privilege|to_reg\w+|(?:obj|col|shobj)_description|format_type|current_schemas|(?:quote|parse)_ident|inet_(?:client|server)_\w+|txid_current)$/;
const OID_TYPES = /^reg(?:class|type|proc|procedure|namespace|role)$/;
const WITH_COLUMNS = /^(?:pg_attribute|columns|column_\w+|role_column_grants|element_types|data_type_privileges)$/;
const ENDS_A_CLAUSE = [
  "select",
  "where",
  "group",
  "having",
  "order",
  "limit",
  "offset",
  "fetch",
  "window",
  "union",
  "intersect",
  "except",
];

/** One SELECT, without those in it. */
interface Level {
  readonly tokens: Token[];
  /** How many of its tables list columns. */
  columnLists: number;
}

/** Undefined for a statement that does not look at the catalog. */
export function catalogNeeds(tokens: readonly Token[]): CatalogNeeds | undefined {
  const levels: Level[] = [{ tokens: [], columnLists: 0 }];
  const open = [{ level: levels[0] as Level, clause: "", isQuery: true }];
  const others: string[] = [];
  let [isCatalog, tables, seesAll] = [false, false, false];
  for (const [at, token] of tokens.entries()) {
    const [previous, next] = [tokens[at - 1], tokens[at + 1]];
    let scope = open.at(-1) as (typeof open)[number];
    if (is(token, "select") && (!scope.isQuery || scope.clause !== "")) {
      scope.level = { tokens: [], columnLists: 0 };
      levels.push(scope.level);
    }
    if (is(token, ")") && open.length > 1) scope = (open.pop() && open.at(-1)) as typeof scope;
    scope.level.tokens.push(token);
    const startsTable =
      is(previous, "from", "join", "table", ",", "(", "only") && (scope.clause === "from" || is(previous, "table"));
    if (is(token, "(")) open.push({ level: scope.level, clause: startsTable ? "from" : "", isQuery: false });
    if (is(token, "select")) scope.isQuery = true;
    if (is(token, ...ENDS_A_CLAUSE) || (is(token, "from") && scope.isQuery && !is(previous, "distinct")))
      scope.clause = token.value;
    if (!isName(token)) continue;

    const isCall = is(next, "(");
    if ((isCall && FUNCTIONS.test(token.value)) || (OID_TYPES.test(token.value) && is(previous, "::", "as", "."))) {
      isCatalog = true;
      tables ||= /class|table|relation|column|description/.test(token.value);
      seesAll ||= /column_privilege/.test(token.value) && !tokens.some(({ value }) => WITH_COLUMNS.test(value));
    }
    if (!startsTable || isCall || is(token, "select", "with", "values", "lateral", "only")) continue;
    const path = [token.value];
    for (let end = at + 1; is(tokens[end], ".") && isName(tokens[end + 1]); end += 2)
      path.push(tokens[end + 1]?.value as string);
    const [name = "", schema] = path.toReversed();
    if (is(tokens[at + 2 * path.length - 1], "(") && schema !== "information_schema") continue;
    if (
      schema === "pg_catalog" ||
      schema === "information_schema" ||
      (!schema && (RELATIONS.has(name) || STATISTICS.test(name)))
    ) {
      isCatalog = true;
      tables ||= RELATIONS.get(name) ?? true;
      scope.level.columnLists += Number(WITH_COLUMNS.test(name));
    } else if (
      !tokens.some((each, place) => each.value === name && is(tokens[place + 1], "as") && is(tokens[place + 2], "("))
    )
      others.push(name);
  }
  if (!isCatalog) return undefined;
  const tests = levels.filter(({ columnLists }) => columnLists > 0).map(tableTest);
  return { tables, others, columns: seesAll || tests.includes(undefined) ? "all" : (tests as TableTest[]) };
}

/**
 * Finds a test of the table that every row of a SELECT must pass: one of the conditions that AND joins in its WHERE.
 * Where there is none, every table is opened, which is slower but as right.
 */
function tableTest({ tokens, columnLists }: Level): TableTest | undefined {
  // The test may hold for only one of two lists, unless they are the ends of a foreign key, of which there are none.
  if (columnLists > 1 && !tokens.some(({ value }) => /constraint/.test(value))) return undefined;
  let depth = 0;
  const start = tokens.findIndex((token) => {
    depth += Number(is(token, "(")) - Number(is(token, ")"));
    return depth === 0 && is(token, "where");
  });
  if (start < 0) return undefined;
  const conditions: Token[][] = [[]];
  for (const token of tokens.slice(start + 1)) {
    depth += Number(is(token, "(")) - Number(is(token, ")"));
    if (depth < 0 || (depth === 0 && is(token, ...ENDS_A_CLAUSE))) break;
    if (depth === 0 && is(token, "or", "case", "between")) return undefined;
    if (depth === 0 && is(token, "and")) conditions.push([]);
    else conditions.at(-1)?.push(token);
  }
  return conditions.map(testIn).find(Boolean);
}

function testIn(condition: readonly Token[]): TableTest | undefined {
  const shape = condition
    .map((token) =>
      /^(?:string|number|parameter)$/.test(token.kind)
        ? "?"
        : token.value.replace(/\W/g, (sign) => (token.kind === "symbol" ? sign : "_")),
    )
    .join(" ");
  const plain = shape
    .replace(/ :: (?:pg_catalog \. )?(?:varchar|text|name|oid|regclass)\b/g, "")
    .replace(/^\( (.*) \)$/, "$1")
    .replace(/^quote_ident \( ([\w .]+) \) (?==|in )/, "$1 ");
  const [, operator] =
    /^(?:\w+ \. )*(?:relname|table_name|attrelid|(?<=^(?:c|pg_class|pg_catalog \. pg_class) \. )oid) (?:(=|like) \?|in \( \?(?: , \?)* \))$/.exec(
      plain,
    ) ?? [undefined, "none"];
  if (operator === "none") return undefined;
  return {
    operator: operator === "like" ? "like" : "=",
    values: condition.filter(({ kind }) => /^(?:string|number|parameter)$/.test(kind)),
  };
}

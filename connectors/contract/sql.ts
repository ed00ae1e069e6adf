declare const sqlBrand: unique symbol;

/** DuckDB SQL. Only this file makes it, so text from users and files cannot reach a statement unquoted. */
export type Sql = string & { readonly [sqlBrand]: true };

type SqlPart = Sql | number | bigint | readonly Sql[];

/**
 * Builds SQL from SQL. Arrays are joined by commas, and backslashes are kept as typed.
 *
 *     sql`concat(${[text("it's"), identifier("a")]})` // concat('it''s', "a")
 */
export function sql(template: TemplateStringsArray, ...parts: readonly SqlPart[]): Sql {
  const { raw } = template;
  let written = raw[0] as string;
  for (let at = 0; at < parts.length; at++) written += render(parts[at] as SqlPart) + raw[at + 1];
  return written as Sql;
}

function render(part: SqlPart): string {
  if (typeof part === "string") return part;
  if (typeof part === "object") return part.join(", ");
  // Two minus signs in a row would start a comment.
  return part < 0 ? `(${part})` : String(part);
}

export function joinSql(parts: readonly Sql[], separator: Sql): Sql {
  return parts.join(` ${separator} `) as Sql;
}

export function allOf(conditions: readonly Sql[]): Sql {
  return conditions.length === 0 ? sql`true` : sql`(${joinSql(conditions, sql`AND`)})`;
}

export function anyOf(conditions: readonly Sql[]): Sql {
  return conditions.length === 0 ? sql`false` : sql`(${joinSql(conditions, sql`OR`)})`;
}

/** A string literal. A statement cannot hold NUL, so that one character is spliced in. */
export function text(value: string): Sql {
  const pieces = value.split("\0").map((piece) => `'${piece.replaceAll("'", "''")}'`);
  return (pieces.length === 1 ? pieces[0] : `(${pieces.join(" || chr(0) || ")})`) as Sql;
}

/** SQL that DuckDB itself printed from a syntax tree or a type, and so has quoted. */
export function printedByDuckDb(printed: string): Sql {
  return printed as Sql;
}

export function identifier(name: string): Sql {
  return `"${name.replaceAll('"', '""')}"` as Sql;
}

export function blob(bytes: Uint8Array): Sql {
  return sql`unhex(${text(Array.from(bytes, (byte) => byte.toString(16).padStart(2, "0")).join(""))})`;
}

/** A path for DuckDB's file readers, which take every name as a glob. */
export function filePath(path: string): Sql {
  return text(path.replace(/[[*?]/g, "[$&]"));
}

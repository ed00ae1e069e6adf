import type { ColumnType } from "../../../connectors/contract/column.ts";
import type { Cell } from "../../../connectors/contract/predicate.ts";
import { type Sql, sql } from "../../../connectors/contract/sql.ts";
import { type CallContext, defineFunction, type ScalarFunction } from "../functions/definition.ts";
import { stringParameter } from "../functions/string/parameters.ts";

/** How a command such as GROK turns one string into several columns, doing the costly part once per row. */
export interface Extractor {
  /** Takes the input. Its result is opaque: one value of any SQL type, typed `unsupported`. */
  readonly match: ScalarFunction;
  /** In output order. Each `extract` takes the result of `match`, and then the input again. */
  readonly outputs: readonly { readonly name: string; readonly extract: ScalarFunction }[];
}

export interface Output {
  readonly name: string;
  readonly type: ColumnType;
  /** The column's values in what `match` made of one string. Any of them may be NULL. */
  readonly values: (matched: Sql, context: CallContext) => readonly Sql[];
}

interface Extraction {
  readonly command: string;
  /** Whether each value of a multi-value is parsed. If not, it gives null and a warning. */
  readonly takesMultiValues: boolean;
  /** NULL for a string that does not match. */
  readonly match: (string: Sql, context: CallContext) => Sql;
  readonly outputs: readonly Output[];
}

/** Extends an extraction from one string to a column, using lists only where the input or the pattern has them. */
export function defineExtractor({ command, takesMultiValues, match, outputs }: Extraction): Extractor {
  const traits = { group: "internal", summary: `A step of ${command}.`, examples: [] } as const;
  const input = stringParameter("input", { values: "any" });
  return {
    match: defineFunction({
      ...traits,
      name: `$${command}`,
      parameters: [takesMultiValues ? input : stringParameter("input")],
      returns: "unsupported",
      toSql: ([string], context) => (string.list ? mapped(string.sql, context, match) : match(string.sql, context)),
    }),
    outputs: outputs.map((output) => ({
      name: output.name,
      extract: defineFunction({
        ...traits,
        name: `$${command}_PART`,
        parameters: [{ name: "match", accepts: ["unsupported"] }, input],
        returns: output.type,
        toSql: ([matched, string], context) => extract(output, matched.sql, takesMultiValues && string.list, context),
      }),
    })),
  };
}

/** What `each` binds becomes a list of its own, as DuckDB's planning is exponential in the depth of nested lambdas. */
function mapped(list: Sql, context: CallContext, each: (item: Sql, context: CallContext) => Sql): Sql {
  const forAll = (value: Sql): Sql => sql`list_transform(${list}, lambda item, item_at: ${value})`;
  const bind: CallContext["bind"] = (value, use) => context.bind(forAll(value), (name) => use(sql`${name}[item_at]`));
  return forAll(each(sql`item`, { ...context, bind }));
}

function extract({ values }: Output, matched: Sql, isList: boolean, context: CallContext): Sql | Cell {
  if (isList) {
    return withoutNulls(
      sql`flatten(${mapped(matched, context, (item, inner) => sql`[${values(item, inner)}]`)})`,
      context,
    );
  }
  const found = values(matched, context);
  return found.length === 1 ? sql`${found}` : withoutNulls(sql`[${found}]`, context);
}

function withoutNulls(list: Sql, { bind }: CallContext): Cell {
  const kept = sql`list_filter(${list}, lambda item: item IS NOT NULL)`;
  return { sql: bind(kept, (name) => sql`(CASE WHEN len(${name}) > 0 THEN ${name} END)`), list: true };
}

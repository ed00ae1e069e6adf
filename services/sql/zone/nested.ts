import { identifier, type Sql, sql, text } from "../../../connectors/contract/sql.ts";
import type { Node } from "../syntax/tree.ts";
import { ZONED_TIMESTAMP } from "../types.ts";
import { clockSql, fromClockSql, fromTextSql, timeOfDaySql, toTextSql } from "./clock-sql.ts";
import { isTimestamp } from "./operand-types.ts";
import type { Change, RuleContext } from "./rule.ts";
import { counterpart, holds, isNested, type Shape } from "./shapes.ts";

export const TEXT: Shape = { type: "VARCHAR", members: [] };

export const isText = (type: string): boolean => type === "VARCHAR" || type === "JSON";

export const hasTime = (shape: Shape): boolean => holds(shape, (type) => type === "DATE" || isTimestamp(type));

type Conversion = (value: Sql) => Sql;

/** The type that a value takes beside others, as far as a zone matters. With `yieldsToText`, text wins over a timestamp. */
export function beside(shape: Shape, others: readonly Shape[], yieldsToText = false): Shape {
  if (isNested(shape)) {
    const paired = (at: number): Shape[] => others.flatMap((other) => counterpart(shape, at, other) ?? []);
    return { ...shape, members: shape.members.map((member, at) => beside(member, paired(at), yieldsToText)) };
  }
  const winner =
    others.find(({ type }) => yieldsToText && type === "VARCHAR") ??
    others.find(({ type }) => shape.type === "DATE" && isTimestamp(type));
  return { ...shape, type: (winner ?? shape).type };
}

/** Changes the times in a value, at any depth, so that DuckDB's cast of it to `to` gives what it would in the zone. */
export function beforeCast(node: Node, from: Shape, to: Shape, { zone, edits }: RuleContext, tries = false): Change[] {
  const convert = conversionOf(from, to, zone, tries, 0);
  return convert ? [() => edits.call(node, ([value]) => convert(value), [node])] : [];
}

function conversionOf(from: Shape, to: Shape, zone: string, tries: boolean, depth: number): Conversion | undefined {
  if (!isNested(from) && !isNested(to)) return scalarConversion(from.type, to.type, zone, tries);
  if (!isNested(from)) {
    if (!isText(from.type) || !holds(to, isTimestamp)) return undefined;
    // Text that spells a list or a struct is first taken apart.
    const parts = withScalarsAsText(to);
    const convert = conversionOf(parts, to, zone, tries, depth) as Conversion;
    return (value) => convert(sql`${tries ? sql`TRY_CAST` : sql`CAST`}(${value} AS ${typeSql(parts)})`);
  }
  const conversions = from.members.map((member, at) => {
    const target = isText(to.type) ? to : counterpart(from, at, to);
    return target && conversionOf(member, target, zone, tries, depth + 1);
  });
  if (!conversions.some(Boolean)) return undefined;
  const item = identifier(`zone_item_${depth}`);
  const converted = (at: number, value: Sql): Sql => conversions[at]?.(value) ?? value;
  const each = (at: number, list: Sql): Sql => sql`list_transform(${list}, lambda ${item}: ${converted(at, item)})`;
  if (from.type === "LIST") return (list) => each(0, list);
  if (from.type === "MAP")
    return (map) => sql`map(${each(0, sql`map_keys(${map})`)}, ${each(1, sql`map_values(${map})`)})`;
  return (struct) => {
    const members = from.members.map(({ name }, at) =>
      name === undefined
        ? converted(at, sql`struct_extract(${struct}, ${at + 1})`)
        : sql`${identifier(name)} := ${converted(at, sql`struct_extract(${struct}, ${text(name)})`)}`,
    );
    return sql`CASE WHEN ${struct} IS NOT NULL THEN ${from.type === "TUPLE" ? sql`row` : sql`struct_pack`}(${members}) END`;
  };
}

function scalarConversion(from: string, to: string, zone: string, tries: boolean): Conversion | undefined {
  if (isTimestamp(from)) {
    if (to === "TIME WITH TIME ZONE") return (instant) => timeOfDaySql(instant, from, zone);
    if (to === "JSON" && from === ZONED_TIMESTAMP) return (instant) => sql`to_json(${toTextSql(instant, from, zone)})`;
    if (to === "VARCHAR" && from === ZONED_TIMESTAMP) return (instant) => toTextSql(instant, from, zone);
    return isText(to) || /^(?:DATE|TIME|TIME_NS)$/.test(to) ? (instant) => clockSql(instant, from, zone) : undefined;
  }
  if (!isTimestamp(to)) return undefined;
  if (from === "DATE") return (date) => fromClockSql(date, to === ZONED_TIMESTAMP ? to : "TIMESTAMP", zone);
  if (!isText(from)) return undefined;
  return (value) => {
    const written = from === "JSON" ? sql`json_extract_string(${value}, '$')` : value;
    return sql`${tries ? sql`TRY` : sql``}(${fromTextSql(written, to, zone)})`;
  };
}

/** The cast that follows gives the scalars their types again. */
function withScalarsAsText(shape: Shape): Shape {
  if (isNested(shape)) return { ...shape, members: shape.members.map(withScalarsAsText) };
  return shape.type === "JSON" ? shape : { ...shape, type: "VARCHAR" };
}

/** Of a shape whose scalars are all text. */
function typeSql({ type, members }: Shape): Sql {
  const inner = members.map((each) => sql`${each.name === undefined ? sql`` : identifier(each.name)} ${typeSql(each)}`);
  if (type === "LIST") return sql`${inner}[]`;
  if (members.length === 0) return type === "JSON" ? sql`JSON` : sql`VARCHAR`;
  return sql`${type === "MAP" ? sql`MAP` : type === "TUPLE" ? sql`TUPLE` : sql`STRUCT`}(${inner})`;
}

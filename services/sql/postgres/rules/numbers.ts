import { type Sql, sql } from "../../../../connectors/contract/sql.ts";
import { scaleOf } from "../../types.ts";
import { refuse } from "../dialect.ts";
import {
  ANY_NUMBER,
  denoised,
  digitsSql,
  failsIf,
  isInexact,
  type Operand,
  type Rewrite,
  type Rule,
  type Rules,
  renamedTo,
  rule,
  sureTo,
} from "./rule.ts";

/** PostgreSQL has no such narrow or unsigned types, in which DuckDB would overflow early. */
const WIDENED: Readonly<Record<string, Sql>> = {
  TINYINT: sql`INTEGER`,
  UTINYINT: sql`INTEGER`,
  SMALLINT: sql`INTEGER`,
  USMALLINT: sql`INTEGER`,
  UINTEGER: sql`BIGINT`,
  UBIGINT: sql`HUGEINT`,
};
const TAKES_FLOATS = { takes: ["float8", "float8"] };

function isNumber({ kind }: Operand): boolean {
  return kind === "whole" || kind === "numeric" || kind === "float";
}

/** A real stays one only beside another. */
function widened(operand: Operand, other: Operand): Sql {
  const type = operand.type === "FLOAT" && other.type !== "FLOAT" ? sql`DOUBLE` : WIDENED[operand.type];
  return type ? sql`${operand.sql}::${type}` : operand.sql;
}

/** Whether a function that has both forms gives a numeric, and not a float. */
function givesNumeric(operands: readonly Operand[]): boolean {
  return operands.some(({ kind }) => kind === "numeric") && operands.every(({ kind }) => kind !== "float");
}

function arithmetic(operator: Sql): Rule {
  return rule([1, 2], ([left, right]) => {
    if (!right)
      return left.type === "SMALLINT" ? undefined : WIDENED[left.type] && sql`${operator} ${widened(left, left)}`;
    if (left.kind === "date" && right.kind === "date") return sql`(${left.sql} ${operator} ${right.sql})::INTEGER`;
    if (!isNumber(left) || !isNumber(right)) {
      const [first, second] = [left, right].map((each) =>
        each.type === "TIMESTAMP_NS" ? sql`${each.sql}::TIMESTAMP` : each.sql,
      );
      const mixesZones = [left, right].some(({ kind }) => kind === "timestamptz");
      return mixesZones ? sql`${first as Sql} ${operator} ${second as Sql}` : undefined;
    }
    const [first, second] = [widened(left, right), widened(right, left)];
    const result = sql`(${first} ${operator} ${second})`;
    if (givesNumeric([left, right]) && [left, right].some(isInexact)) return denoised(result);
    const product = operator === "*" && givesNumeric([left, right]) ? wideProduct(left, right) : undefined;
    return product ?? (first === left.sql && second === right.sql ? undefined : result);
  });
}

/** DuckDB keeps a product in 18 digits if both factors fit there, and would overflow. */
function wideProduct(left: Operand, right: Operand): Sql | undefined {
  const [decimal, other] = scaleOf(left.type) === undefined ? [right, left] : [left, right];
  const scale = scaleOf(decimal.type);
  const digits = ({ type }: Operand): number => Number(/^DECIMAL\((\d+)/.exec(type)?.[1] ?? 10);
  if (scale === undefined || digits(decimal) + digits(other) <= 18) return undefined;
  return sql`${decimal.sql}::DECIMAL(38, ${scale}) * ${other.sql}`;
}

/** `//` cuts whole numbers, divides the others in full, and fails on zero. */
function quotient(left: Operand, right: Operand): Rewrite {
  if (left.kind === "interval") return undefined;
  if (!givesNumeric([left, right])) return sql`${widened(left, right)} // ${widened(right, left)}`;
  if ([left, right].some(isInexact)) return denoised(sql`${left.sql}::DOUBLE // ${right.sql}::DOUBLE`);
  // As whole numbers both are exact in a DOUBLE, so the quotient is rounded once and `0.3 / 0.1` is 3.
  const scale = Math.max(scaleOf(left.type) ?? 0, scaleOf(right.type) ?? 0);
  const whole = ({ sql: value }: Operand): Sql =>
    scale === 0 ? sql`${value}::DOUBLE` : sql`round(${value}::DOUBLE * ${10n ** BigInt(scale)})`;
  return { numeric: sql`${whole(left)} // ${whole(right)}` };
}

const remainder = rule(2, ([left, right]) => {
  const result = sql`${widened(left, right)} % ${widened(right, left)}`;
  if (![left, right].some(({ type }) => type === "DOUBLE" || type === "FLOAT")) return result;
  // In binary, 0.3 is a little less than three times 0.1.
  const exact = ({ sql: value }: Operand): Sql => sql`${digitsSql(sql`${value}::DOUBLE`)}::DECIMAL(38, 18)`;
  return { numeric: sql`(${exact(left)} % ${exact(right)})::DOUBLE` };
});

/** Of a whole number PostgreSQL gives a float, and of a numeric one without a fraction. */
function toWhole(name: Sql): Rule["rewrite"] {
  return ([value]) => {
    if (value.kind === "whole") return sql`${value.sql}::DOUBLE`;
    if (isInexact(value)) return sql`${name}(${value.sql})::DECIMAL(38, 0)`;
    return value.kind === "float" && name === "round"
      ? sql`round_even(${value.sql}::DOUBLE, 0)`
      : value.type === "FLOAT"
        ? sql`${name}(${value.sql}::DOUBLE)`
        : undefined;
  };
}

function toPlaces(name: Sql): Rule {
  const rewrite: Rule["rewrite"] = (operands, call) => {
    const [value, places] = operands;
    if (!places) return toWhole(name)(operands, call);
    const count = places.constant === undefined ? undefined : Number(places.constant);
    const isFloat = value.type === "DOUBLE" || value.type === "FLOAT";
    if (count === undefined) return denoised(sql`${name}(${value.sql}::DOUBLE, ${places.sql}::INTEGER)`);
    if (count > 30) refuse("More than 30 decimal places are not supported");
    const result = sql`DECIMAL(38, ${Math.max(count, 0)})`;
    if (isFloat && name === "round" && count >= 0)
      return sql`${digitsSql(sureTo(count, value), value.type)}::${result}`;
    const exact = isFloat
      ? sql`${digitsSql(sureTo(count, value), value.type)}::DECIMAL(38, ${Math.max(count + 1, 18)})`
      : value.sql;
    return sql`${name}(${exact}, ${count})::${result}`;
  };
  return rule([1, 2], rewrite, { takes: ["float8", "int4"] });
}

/** For a function that fails in PostgreSQL where DuckDB gives NaN or infinity. */
function guarded(most: number, isOutside: (operands: readonly [Sql, Sql], self: Sql) => Sql, message: string): Rule {
  const rewrite: Rule["rewrite"] = (operands, { self }) => {
    const values = operands.map((operand) => sql`${operand.sql}::DOUBLE`) as [Sql, Sql];
    const result = failsIf(isOutside(values, self), message, self);
    return givesNumeric(operands) ? denoised(result) : result;
  };
  return rule([1, most], rewrite, TAKES_FLOATS);
}

const logarithm = guarded(
  2,
  ([first, second]) => (second ? sql`least(${first}, ${second}) <= 0 OR ${first} = 1` : sql`${first} <= 0`),
  "cannot take logarithm of zero or of a negative number",
);
const power = guarded(
  2,
  ([base, exponent], self) => sql`NOT isfinite(${self}) AND isfinite(${base}) AND isfinite(${exponent})`,
  "the power is undefined or too large",
);
const inverse = guarded(1, ([value]) => sql`abs(${value}) > 1 AND NOT isnan(${value})`, "input is out of range");

/** Averages and spreads of anything but floats are numerics. */
const statistic = rule(1, ([value], { self }) =>
  value.kind === "whole" || value.kind === "numeric" ? denoised(self) : undefined,
);
const ofWholeNumbers = rule(2, (operands, { self }) =>
  operands.every(({ type }) => type === "INTEGER" || type === "SMALLINT") ? sql`${self}::INTEGER` : undefined,
);
const undefinedIsNull = rule(2, (_, { self }) => sql`nullif(${self}, 'NaN'::DOUBLE)`);

export const NUMBER_RULES: Rules = {
  "+": arithmetic(sql`+`),
  "-": arithmetic(sql`-`),
  "*": arithmetic(sql`*`),
  "/": rule(2, ([left, right]) => quotient(left, right)),
  "%": remainder,
  mod: remainder,
  "^": power,
  power,
  pow: power,
  div: rule(2, ([left, right]) => {
    const [first, second] = [left, right].map(({ sql: value }) => sql`${value}::DECIMAL(38, 12)`) as [Sql, Sql];
    return sql`round((${first} - ${first} % ${second})::DOUBLE // ${second}::DOUBLE)::DECIMAL(15, 0)`;
  }),
  floor: rule(1, toWhole(sql`floor`), TAKES_FLOATS),
  ceil: rule(1, toWhole(sql`ceil`), TAKES_FLOATS),
  ceiling: rule(1, toWhole(sql`ceil`), TAKES_FLOATS),
  round: toPlaces(sql`round`),
  trunc: toPlaces(sql`trunc`),
  sign: rule(
    1,
    ([{ kind }], { self }) => sql`${self}::${kind === "numeric" ? sql`DECIMAL(1, 0)` : sql`DOUBLE`}`,
    TAKES_FLOATS,
  ),
  sqrt: guarded(1, ([value]) => sql`${value} < 0`, "cannot take square root of a negative number"),
  exp: guarded(1, ([value], self) => sql`isinf(${self}) AND isfinite(${value})`, "value out of range: overflow"),
  ln: logarithm,
  log: logarithm,
  log10: logarithm,
  acos: inverse,
  asin: inverse,
  acosh: guarded(1, ([value]) => sql`${value} < 1`, "input is out of range"),
  atanh: inverse,
  width_bucket: rule(
    4,
    (operands) => {
      const [value, low, high, count] = operands.map((operand) => sql`${operand.sql}::DOUBLE`) as [Sql, Sql, Sql, Sql];
      const share = sql`${digitsSql(sql`${count} * (${value} - ${low}) // (${high} - ${low})`)}::DOUBLE`;
      const bucket = sql`CASE WHEN ${share} < 0 THEN 0 WHEN ${share} >= ${count} THEN ${count} + 1 ELSE floor(${share}) + 1 END`;
      return sql`${failsIf(sql`${count} <= 0`, "count must be greater than zero", bucket)}::INTEGER`;
    },
    { takes: ["float8", "float8", "float8", "int4"] },
  ),
  to_hex: rule(
    1,
    ([{ sql: value, type }]) => sql`lower(hex(${type === "BIGINT" ? value : sql`${value}::BIGINT & 4294967295`}))`,
    { takes: ["int4"] },
  ),

  sum: rule(1, ([value], { self }) => {
    if (isInexact(value)) return denoised(self);
    if (value.type === "FLOAT") return sql`${self}::FLOAT`;
    // That of a bigint is a numeric, as DuckDB's HUGEINT is here.
    return value.kind === "whole" && value.type !== "BIGINT" && value.type !== "UINTEGER"
      ? sql`${self}::BIGINT`
      : undefined;
  }),
  ...Object.fromEntries(
    ["avg", "stddev", "stddev_pop", "stddev_samp", "variance", "var_pop", "var_samp"].map((name) => [name, statistic]),
  ),
  ...Object.fromEntries(["corr", "regr_slope", "regr_intercept", "regr_r2"].map((name) => [name, undefinedIsNull])),
  regr_count: rule(2, (_, { self }) => sql`${self}::BIGINT`),
  ntile: rule(1, (_, { self }) => sql`${self}::INTEGER`, { takes: ["int4"] }),
  gcd: ofWholeNumbers,
  lcm: ofWholeNumbers,
  GROUPING_FUNCTION: rule(ANY_NUMBER, (_, { self }) => sql`${self}::INTEGER`),
  every: renamedTo("bool_and"),
};

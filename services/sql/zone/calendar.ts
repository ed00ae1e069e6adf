import { joinSql, type Sql, sql, text } from "../../../connectors/contract/sql.ts";
import { folded } from "../../../connectors/support/folded.ts";
import { greatestCommonDivisor } from "../../../connectors/support/greatest-common-divisor.ts";
import { DAY, HOUR, MINUTE } from "../../../connectors/values/dates/instant.ts";
import { once } from "../../../connectors/values/once.ts";
import { slot } from "../athena/templates.ts";
import { problemAt } from "../syntax/problems.ts";
import { functionName, type Node, operandsOf } from "../syntax/tree.ts";
import { ZONED_TIMESTAMP } from "../types.ts";
import {
  asType,
  clockSql,
  evenBucketSql,
  fromClockSql,
  keepingOffsetSql,
  microsSql,
  nearSql,
  offsetSecondsSql,
  periodSql,
  shortOffsetSql,
} from "./clock-sql.ts";
import { constantInterval } from "./constants.ts";
import { alike } from "./conversions.ts";
import { isTimestamp } from "./operand-types.ts";
import type { Change, Rule, RuleContext } from "./rule.ts";

/** DuckDB's spellings of the units that are shorter than a day. Every offset is in whole seconds. */
const SHORT_UNITS: readonly (readonly [RegExp, number])[] = [
  [/^(?:h|hrs?|hours?)$/, HOUR],
  [/^(?:m|mins?|minutes?)$/, MINUTE],
  [/^(?:(?:[mun]|milli|micro|nano)?(?:s|secs?|seconds?)|epoch)$/, 0],
];

const PARTS_OF_A_DATE = [
  ...["millennium", "century", "decade", "era", "year", "isoyear", "quarter", "month", "monthname", "days_in_month"],
  ...["week", "weekofyear", "yearweek", "day", "dayofmonth", "dayofyear", "dayofweek", "weekday", "isodow", "dayname"],
  ...["last_day", "date"],
];
const PARTS_OF_A_TIME = ["hour", "minute", "second", "millisecond", "microsecond", "nanosecond", "julian"];

const OFFSET_PARTS: ReadonlyMap<string, (seconds: Sql) => Sql> = new Map([
  ["timezone", (seconds: Sql) => seconds],
  ["timezone_hour", (seconds: Sql) => sql`${seconds} // 3600`],
  ["timezone_minute", (seconds: Sql) => sql`${seconds} // 60 % 60`],
]);

/** The step of the clock that a unit counts in: a day for all longer ones, and 0 for a second or less. */
function stepOf(unit: string): number {
  return unit === "julian" ? 0 : (SHORT_UNITS.find(([spelled]) => spelled.test(unit))?.[1] ?? DAY);
}

function unitIn(node: Node | undefined): string | undefined {
  return node?.literal?.kind === "STRING" ? folded(node.literal.text) : undefined;
}

/** The call's operand at that position, if it is a timestamp. */
async function instantAt(call: Node, at: number, { types }: RuleContext): Promise<[Node, string] | []> {
  const operand = operandsOf(call)[at];
  const type = operand ? await types.of(operand) : "";
  return operand && isTimestamp(type) ? [operand, type] : [];
}

const part: Rule = async (node, context) => {
  const name = functionName(node) as string;
  const [instant, type = ""] = await instantAt(node, 0, context);
  if (!instant) return [];
  const { edits, zone } = context;
  const ofOffset = OFFSET_PARTS.get(name);
  if (ofOffset) return [() => edits.call(node, ([value]) => ofOffset(offsetSecondsSql(value, type, zone)), [instant])];
  return [() => edits.toClock(instant, type, stepOf(name))];
};

const datePart: Rule = async (node, context) => {
  const { edits, zone, compilation } = context;
  const [name = {}] = operandsOf(node);
  const [instant, type = ""] = await instantAt(node, 1, context);
  const names = functionName(name) === "list_value" ? operandsOf(name).map(unitIn) : [unitIn(name)];
  if (!instant || names.every((each) => each === "epoch")) return [];
  if (names.every((each) => each !== undefined && each !== "epoch" && !OFFSET_PARTS.has(each))) {
    const step = Math.min(...names.map((each) => stepOf(each as string)));
    return [() => edits.toClock(instant, type, step)];
  }
  if (functionName(name) === "list_value") {
    const message =
      "With a [time_zone], take the epoch and the offset in calls of their own, and write the other parts as strings";
    throw problemAt(compilation.text, name, message);
  }
  const body = ([value, unit]: readonly [Sql, Sql, Sql]): Sql => {
    const offsets = [...OFFSET_PARTS].map(
      ([each, of]) => sql`WHEN ${text(each)} THEN ${of(offsetSecondsSql(value, type, zone))}`,
    );
    return sql`cast_to_type(CASE lower(${unit}) WHEN 'epoch' THEN epoch(${value}) ${joinSql(offsets, sql``)}
      ELSE date_part(${unit}, ${clockSql(value, type, zone)}) END, date_part(${unit}, ${sampleOf(type)}))`;
  };
  return [() => edits.call(node, body, [instant, name])];
};

const sampleOf = (type: string): Sql => asType(sql`'2001-02-03 04:05:06'`, type);

/** A form for a plan from which the bounds of a filter can be told. */
function bounded(value: Sql, round: (clock: Sql) => Sql, instant: Sql, type: string, zone: string): Sql {
  return nearSql(value, round(clockSql(microsSql(instant, type), "TIMESTAMP", zone)));
}

const dateTrunc: Rule = async (node, context) => {
  const { edits, zone, types } = context;
  const [name, instant] = operandsOf(node);
  if (!name || !instant) return [];
  const [type, unit] = [await types.of(instant), unitIn(name)];
  if (type === "DATE")
    return (await types.of(node)) === "TIMESTAMP" ? [() => edits.fromClock(node, "TIMESTAMP", "written")] : [];
  const step = unit === undefined ? undefined : stepOf(unit);
  if (!isTimestamp(type) || step === 0) return [];
  const body = ([value, given]: readonly [Sql, Sql, Sql], isForPlan: boolean): Sql => {
    const named = unit === undefined ? given : text(unit);
    const round = (clock: Sql): Sql => sql`date_trunc(${named}, ${clock})`;
    const byStep = (each: number): Sql =>
      each < DAY
        ? evenBucketSql(value, type, each, zone)
        : fromClockSql(round(clockSql(microsSql(value, type), "TIMESTAMP", zone)), "TIMESTAMP", zone);
    const start = step
      ? byStep(step)
      : sql`CASE ${round(sampleOf("TIMESTAMP"))}::TIME WHEN TIME '00:00' THEN ${byStep(DAY)} WHEN TIME '04:00' THEN ${byStep(HOUR)}
        WHEN TIME '04:05' THEN ${byStep(MINUTE)} ELSE ${round(microsSql(value, type))} END`;
    const typed = sql`cast_to_type(${start}, ${round(sampleOf(type))})`;
    return isForPlan ? bounded(typed, round, value, type, zone) : typed;
  };
  return [onForeignClock(node, instant, context, () => edits.call(node, body, [instant, name], step))];
};

/** A call that rounds another zone's clock rounds it as it is. */
function onForeignClock(node: Node, operand: Node, { edits }: RuleContext, otherwise: Change): Change {
  return () => (edits.toForeignClock(operand) ? edits.fromClock(node, "TIMESTAMP", "foreign") : otherwise());
}

const timeBucket: Rule = async (node, context) => {
  const { edits, zone, types } = context;
  const [width, , third] = operandsOf(node);
  const [instant, type = ""] = await instantAt(node, 1, context);
  const thirdType = third && (await types.of(third));
  // That form names a zone of its own.
  if (!width || !instant || (thirdType === "VARCHAR" && !/^\s*\d/.test(third?.literal?.text ?? ""))) return [];
  const known = third ? undefined : await constantInterval(width, context);
  const millis = known && !known.months && !known.days ? Number(known.micros) / 1000 : undefined;
  const isEven = millis !== undefined && Number.isInteger(millis) && millis > 0 && DAY % millis === 0;
  const isPeriod = known?.micros === 0n;
  const step = isPeriod ? DAY : Number.isInteger(millis) ? greatestCommonDivisor(Math.abs(millis as number), DAY) : 0;
  const body = ([value, given, origin]: readonly [Sql, Sql, Sql]): Sql => {
    const micros = microsSql(value, type);
    const interval = sql`${given}::INTERVAL`;
    const more = !third
      ? sql``
      : sql`, ${isTimestamp(thirdType ?? "") ? clockSql(microsSql(origin, thirdType ?? ""), "TIMESTAMP", zone) : origin}`;
    const general = once(sql`time_bucket(${interval}, ${clockSql(micros, "TIMESTAMP", zone)}${more})`, (clock) => {
      const first = fromClockSql(clock, "TIMESTAMP", zone);
      if (isPeriod) return first;
      return sql`CASE WHEN ${interval} = ${periodSql(interval)} THEN ${first} ELSE ${keepingOffsetSql(clock, micros, zone)} END`;
    });
    const start = isEven ? evenBucketSql(value, type, millis, zone) : general;
    return asType(start, type === ZONED_TIMESTAMP ? type : "TIMESTAMP");
  };
  const change: Change = () => edits.call(node, body, [instant, width, ...(third ? [third] : [])], step);
  return [third ? change : onForeignClock(node, instant, context, change)];
};

const difference: Rule = async (node, context) => {
  const { edits, zone, types } = context;
  const [name, ...ends] = operandsOf(node);
  if (!name || ends.length !== 2) return [];
  const unit = unitIn(name);
  const found = [await types.of(ends[0] as Node), await types.of(ends[1] as Node)];
  const type = found.find(isTimestamp);
  if (!type) return [];
  const counts = /diff/.test(functionName(node) as string) ? sql`date_diff` : sql`date_sub`;
  const body = ([from, to, given]: readonly [Sql, Sql, Sql]): Sql => {
    const both = [from, to].map((end, at) => microsSql(end, found[at] as string));
    const named = unit === undefined ? given : text(unit);
    const byStep = (step: number): Sql => {
      const seen = (end: Sql): Sql => {
        if (step === DAY) return clockSql(end, "TIMESTAMP", zone);
        return step === HOUR && counts === "date_diff" ? evenBucketSql(end, "TIMESTAMP", HOUR, zone) : end;
      };
      return sql`${counts}(${named}, ${both.map(seen)})`;
    };
    if (unit !== undefined) return byStep(stepOf(unit));
    return sql`CASE date_trunc(${named}, ${sampleOf("TIMESTAMP")})::TIME WHEN TIME '00:00' THEN ${byStep(DAY)}
      WHEN TIME '04:00' THEN ${byStep(HOUR)} ELSE ${byStep(0)} END`;
  };
  const casts = await alike(ends, context);
  if (unit !== undefined && stepOf(unit) < HOUR) return casts;
  if (unit === undefined || stepOf(unit) === HOUR) return [...casts, () => edits.call(node, body, [...ends, name])];
  return [...casts, ...clocksOf(ends, found, DAY * Number(counts === "date_diff"), context)];
};

/** For operands that are instants by the time that these run. */
function clocksOf(nodes: readonly Node[], found: readonly string[], step: number, { edits }: RuleContext): Change[] {
  return nodes.map(
    (node, at) => () => edits.toClock(node, found[at] === "TIMESTAMP_NS" ? "TIMESTAMP_NS" : "TIMESTAMP", step),
  );
}

const age: Rule = async (node, context) => {
  const { edits, zone, types } = context;
  const ends = operandsOf(node);
  const found: string[] = [];
  for (const end of ends) found.push(await types.of(end));
  const clocks = found.some(isTimestamp) ? [...(await alike(ends, context)), ...clocksOf(ends, found, 0, context)] : [];
  if (ends.length !== 1) return clocks;
  const midnight = sql`date_trunc('day', ${clockSql(sql`now()`, ZONED_TIMESTAMP, zone)})`;
  return [...clocks, () => edits.become(node, sql`age(${midnight}, ${slot(0)})`, ends)];
};

const strftime: Rule = async (node, context) => {
  const { edits, zone } = context;
  const isSwapped = operandsOf(node)[0]?.literal !== undefined;
  const [instant, type = ""] = await instantAt(node, Number(isSwapped), context);
  const format = operandsOf(node)[Number(!isSwapped)];
  if (!instant || !format) return [];
  const written = format.literal?.text;
  const letters = written?.match(/%-?./gs)?.join("");
  if (letters !== undefined && !/%[zZ]/.test(letters)) {
    const step = /^(?:%-?[aAwudbhBmyYGjUVWx%])*$/.test(letters) ? DAY : /%-?[SsfgnXcT]/.test(letters) ? 0 : MINUTE;
    return [() => edits.toClock(instant, type, step)];
  }
  // DuckDB takes only a constant format, so the offset goes in afterwards, for a character that no format has.
  const body = ([value, given]: readonly [Sql, Sql, Sql]): Sql => {
    const swaps = [
      [sql`'%%'`, sql`chr(1)`],
      [sql`'%z'`, sql`chr(2)`],
      [sql`'%Z'`, text(zone)],
      [sql`chr(1)`, sql`'%%'`],
    ];
    const marked = swaps.reduce((each: Sql, swap) => sql`replace(${each}, ${swap})`, given);
    return sql`replace(strftime(${clockSql(value, type, zone)}, ${marked}), chr(2), ${shortOffsetSql(value, type, zone)})`;
  };
  return [
    async () => {
      const [printed = sql``] = await context.compilation.planner.printExpressions([format]);
      await edits.call(node, ([value]) => body([value, sql`(${printed})`, value]), [instant]);
    },
  ];
};

/** The functions that read an instant's calendar or clock. */
export const CALENDAR_RULES: ReadonlyMap<string | undefined, Rule> = new Map([
  ...[...PARTS_OF_A_DATE, ...PARTS_OF_A_TIME, ...OFFSET_PARTS.keys()].map((name) => [name, part] as const),
  ...["date_part", "datepart"].map((name) => [name, datePart] as const),
  ...["date_trunc", "datetrunc"].map((name) => [name, dateTrunc] as const),
  ...["date_diff", "datediff", "date_sub", "datesub"].map((name) => [name, difference] as const),
  ["time_bucket", timeBucket],
  ["age", age],
  ["strftime", strftime],
]);

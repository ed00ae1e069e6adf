import { createHash } from "node:crypto";
import { identifier, type Sql, sql, text } from "../../../connectors/contract/sql.ts";
import { fixedOffset } from "../../../connectors/values/dates/zone.ts";
import { once } from "../../../connectors/values/once.ts";
import { fill, slot } from "../athena/templates.ts";
import type { Compilation } from "../compilation.ts";
import { problemAt } from "../syntax/problems.ts";
import { descendants, functionName, type Node, operandsOf, replace } from "../syntax/tree.ts";
import { clockSql, fromClockSql, nearSql } from "./clock-sql.ts";

const MACRO = "sluice_in_zone_";

/** A macro's body. One for a plan may differ in its form, but not in its value. */
type Body = (operands: readonly [Sql, Sql, Sql], isForPlan: boolean) => Sql;

/** A clock that the statement spells out, or that it takes from another zone. */
interface MadeClock {
  readonly clock: Node;
  readonly origin: "written" | "foreign";
}

/** The form for a plan has its operand twice, so a chain of them would double at each link. */
const MOST_NESTED_FOR_PLAN = 2;

/** For a call that an edit made: its instant, and the step of the zone's clock within which it tells no two apart. */
export function clockStepOf(node: Node): { operand: Node; millis: number; zone: string } | undefined {
  if (!functionName(node)?.startsWith(MACRO)) return undefined;
  const operands = operandsOf(node);
  const [millis, zone] = operands.slice(-2).map(({ literal }) => literal?.text ?? "");
  return Number(millis) > 0
    ? { operand: operands[0] as Node, millis: Number(millis), zone: zone as string }
    : undefined;
}

/** The changes that put a zone into one statement's tree. Each keeps the type of what it changes, or gives a clock. */
export class Edits {
  readonly zone: string;
  readonly #compilation: Compilation;
  /** By an instant that was made from a clock, that clock. */
  readonly #clocks = new Map<Node, MadeClock>();

  constructor(zone: string, compilation: Compilation) {
    this.zone = zone;
    this.#compilation = compilation;
  }

  /** Turns `node` into SQL in whose slots stand `operands`, each once. The node may be among them. */
  async become(node: Node, template: Sql, operands: readonly Node[] = []): Promise<void> {
    const own = operands.map((operand) => (operand === node ? { ...node, alias: "" } : operand));
    replace(node, await fill(template, own, node, this.#compilation.planner));
    this.#clocks.delete(node);
  }

  /**
   * The same through a macro, which keeps each operand in the tree once. Its name follows from its body, since plans
   * and results are remembered by their SQL. `step` is for `clockStepOf`.
   */
  async call(node: Node, body: Body, operands: readonly Node[], step = 0): Promise<void> {
    const { planner, session } = this.#compilation;
    const slots = operands.map((_, at) => slot(at));
    const nested = operands
      .flatMap((each) => descendants(each))
      .filter((each) => functionName(each)?.startsWith(MACRO));
    const isCheap = (operand: Node): boolean => !!operand.column_names || !!operand.literal;
    function bodySql(isForPlan: boolean, names: readonly Sql[] = []): Sql {
      const operand = operands[names.length];
      if (!operand) return body(names as [Sql, Sql, Sql], isForPlan);
      const [value, rest] = [slot(names.length), (name: Sql): Sql => bodySql(isForPlan, [...names, name])];
      // In parentheses, since `once` takes a bare name for one that costs nothing.
      return isForPlan || isCheap(operand) ? rest(value) : once(sql`(${value})`, rest);
    }
    const isDrawnOnce = operands.some((each) => descendants(each).some(isQueryOrRandom));
    const run = bodySql(false);
    const plan = nested.length > MOST_NESTED_FOR_PLAN || isDrawnOnce ? run : bodySql(true);
    const macro = identifier(
      MACRO +
        createHash("sha256")
          .update(run + plan)
          .digest("hex")
          .slice(0, 16),
    );
    const head = sql`CREATE OR REPLACE TEMP MACRO ${macro}(${slots}, sluice_step, sluice_zone) AS`;
    if (planner.defineFunction(macro, sql`${head} ${plan}`)) {
      // DuckDB works out the constants of a macro, such as a unit that does not exist.
      await session.database.run(sql`${head} ${run}`).catch((error: Error) => {
        const [, reason] = /^(?:Conversion|Binder|Invalid Input|Not implemented) Error: (.*)/.exec(error.message) ?? [];
        throw reason ? problemAt(this.#compilation.text, node, reason) : error;
      });
    }
    await this.become(node, sql`${macro}(${slots}, ${step}, ${text(this.zone)})`, operands);
  }

  /** Turns an instant into its clock. */
  async toClock(node: Node, type: string, step = 0): Promise<void> {
    if (this.toForeignClock(node)) return;
    const body: Body = ([instant], isForPlan) => {
      const clock = clockSql(instant, type, this.zone);
      return isForPlan && type === "TIMESTAMP_NS" ? nearSql(clock, instant) : clock;
    };
    await this.call(node, body, [node], step);
  }

  /** The same only for an instant that was just made from a clock. Tells whether it was. */
  toWrittenClock(node: Node): boolean {
    const made = this.#clocks.get(node);
    if (made) replace(node, made.clock);
    return this.#clocks.delete(node);
  }

  /** The same only for another zone's clock, which may show a time that this zone skips. */
  toForeignClock(node: Node): boolean {
    return this.#clocks.get(node)?.origin === "foreign" && this.toWrittenClock(node);
  }

  /** Turns a clock, or a date, into an instant of `type`. */
  async fromClock(node: Node, type: string, origin?: MadeClock["origin"]): Promise<void> {
    const clock = { ...node };
    const body: Body = ([local], isForPlan) => {
      const instant = fromClockSql(type === "TIMESTAMP_NS" ? sql`${local}::TIMESTAMP_NS` : local, type, this.zone);
      return isForPlan && fixedOffset(this.zone) === undefined ? nearSql(instant, local) : instant;
    };
    await this.call(node, body, [node]);
    if (origin) this.keepClock(node, { clock, origin });
  }

  writtenClockOf(instant: Node): MadeClock | undefined {
    return this.#clocks.get(instant);
  }

  keepClock(instant: Node, clock: MadeClock): void {
    this.#clocks.set(instant, clock);
  }
}

function isQueryOrRandom(node: Node): boolean {
  return node.class === "SUBQUERY" || functionName(node) === "random";
}

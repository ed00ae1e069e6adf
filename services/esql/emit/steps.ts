import type { ColumnType } from "../../../connectors/contract/column.ts";
import type { Cell } from "../../../connectors/contract/predicate.ts";
import { type Sql, sql } from "../../../connectors/contract/sql.ts";
import { isInstant } from "../../../connectors/values/dates/instant.ts";
import { scalarSql } from "../../../connectors/values/scalar.ts";
import { cellOf, cellsOf, type Hold, project, type Relation, refine, select } from "../../engine/relation.ts";
import {
  type GatherStep,
  type KeyLink,
  type KeyTarget,
  type MapStep,
  type ScanStep,
  type SharedStep,
  type Step,
  scansOf,
} from "../../engine/step.ts";
import { describe } from "../plan/describe.ts";
import type { Attribute } from "../plan/expression.ts";
import type { Aggregate, Join, JoinCondition, Plan, Scan, Union } from "../plan/plan.ts";
import { keyOrigins } from "../pushdown/key-origins.ts";
import {
  isStateName,
  measuredSql,
  mergedStatesSql,
  resultsSql,
  spillingStatesSql,
  statesSql,
  WEIGHT,
  withoutRepeatsSql,
} from "./aggregate-sql.ts";
import { type Emitter, nameOf } from "./emitter.ts";
import { examinedIn } from "./examined.ts";
import { joinSql } from "./join-sql.ts";
import { limitBySql } from "./limit-by-sql.ts";
import { rankSql, topSql } from "./order-sql.ts";
import { evalSql, expandSql, filterSql } from "./row-sql.ts";
import { scanStep } from "./scan-step.ts";

type Transform = (rows: Relation) => Relation;

/** A double in a list that grows by doubling. */
const BYTES_PER_RANKED_VALUE = 16;

const same: Transform = (rows) => rows;

/**
 * Turns a plan into the engine's steps. Without `sendsKeys`, no join narrows a scan. The rows may lack an attribute that
 * is null in all of them, unless it is `required`.
 */
export function toSteps(plan: Plan, emitter: Emitter, sendsKeys: boolean, required: Iterable<Attribute>): Step {
  return new StepBuilder(emitter, sendsKeys, examinedIn(plan, required)).build(plan);
}

class StepBuilder {
  readonly #emitter: Emitter;
  readonly #sendsKeys: boolean;
  readonly #examined: ReadonlySet<Attribute>;
  /** A node can stand at two places in a plan; this has the step of the one built last. */
  readonly #scans = new Map<Scan, ScanStep>();
  readonly #shared = new Map<number, SharedStep>();

  constructor(emitter: Emitter, sendsKeys: boolean, examined: ReadonlySet<Attribute>) {
    this.#examined = examined;
    this.#emitter = emitter;
    this.#sendsKeys = sendsKeys;
  }

  build(plan: Plan): Step {
    const emitter = this.#emitter;
    const description = describe(plan);
    switch (plan.kind) {
      case "scan": {
        const step = scanStep(plan, emitter, this.#examined);
        this.#scans.set(plan, step);
        return step;
      }
      case "row":
        return { kind: "values", description, relation: select(new Map(), sql``) };
      case "eval": {
        const fields = plan.fields.filter(
          ({ attribute, expression }) => expression.constant !== null || this.#examined.has(attribute),
        );
        return { ...this.#map(plan, (rows) => evalSql(rows, fields, emitter)), keepsRows: true };
      }
      case "filter":
        return { ...this.#map(plan, (rows) => filterSql(rows, plan.conditions, emitter)), dropsRows: true };
      case "sample": {
        const chosen = sql`WHERE random() < ${scalarSql(plan.probability, "double")}`;
        return { ...this.#map(plan, (rows) => refine(rows, chosen)), dropsRows: true };
      }
      case "project": {
        const { attributes, endsStatement } = plan;
        return {
          ...this.#map(plan, (rows) => this.#renamed(rows, attributes, attributes)),
          keepsRows: true,
          endsStatement,
        };
      }
      case "expand":
        return this.#map(plan, (rows) => expandSql(rows, plan, emitter));
      case "limit": {
        const { count, order } = plan;
        if (order.length === 0) return { kind: "limit", description, input: this.build(plan.input), count };
        const top: Transform = (rows) => topSql(rows, plan);
        return { ...this.#gather(plan, top, top, top), maxRows: count };
      }
      case "limit_by": {
        const top: Transform = (rows) => limitBySql(rows, plan);
        const reduce: Transform = (rows) => limitBySql(rows, { ...plan, needed: undefined });
        return this.#gather(plan, reduce, top, top);
      }
      case "rank": {
        const ranked: Transform = (rows) => rankSql(rows, plan);
        return this.#gather(plan, same, ranked, ranked);
      }
      case "aggregate":
        return { ...this.#aggregate(plan), maxRows: plan.keys.length === 0 ? 1 : undefined };
      case "union":
        return this.#union(plan);
      case "join":
        return this.#join(plan);
      case "share":
        this.#shared.set(plan.id, { kind: "shared", description, input: this.build(plan.input) });
        return this.build(plan.body);
      case "reuse":
        return this.#shared.get(plan.id) as SharedStep;
    }
  }

  #map(plan: Plan & { input: Plan }, apply: Transform): MapStep {
    return { kind: "map", description: describe(plan), input: this.build(plan.input), dropsRows: false, apply };
  }

  #gather(plan: Plan & { input: Plan }, reduce: Transform, finish: Transform, whole: Transform): GatherStep {
    const input = this.build(plan.input);
    return { kind: "gather", description: describe(plan), input, maxRows: undefined, reduce, finish, whole };
  }

  #aggregate(plan: Aggregate): GatherStep {
    const states: Transform = (rows) => statesSql(rows, plan, this.#emitter);
    const whole: Transform = (rows) => resultsSql(states(rows), plan, this.#emitter);
    const measured: Transform = (rows) => measuredSql(rows, plan, this.#emitter);
    const ranked = plan.calls.filter((call) => call.definition.spilling).length;
    if (ranked > 0) {
      // Values that each count once are ranked more quickly without their weights.
      let weight: Sql | undefined;
      const noted: Transform = (rows) => {
        if (rows.columns.has(WEIGHT)) weight = WEIGHT;
        return rows;
      };
      const orSpilling = (rows: Relation, isHeld: boolean): Relation => {
        const staged = (hold: Hold): Relation => {
          const held = isHeld ? rows : select(cellsOf(rows), sql`FROM ${hold(refine(rows, sql``).sql)}`);
          return resultsSql(spillingStatesSql(held, plan, this.#emitter, hold, weight), plan, this.#emitter);
        };
        return weight ? inOneStatement(staged) : { ...whole(rows), spilling: (hold) => staged(hold).sql };
      };
      const gather = this.#gather(
        plan,
        plan.takesPartials ? (rows) => measured(noted(rows)) : same,
        (kept) => orSpilling(kept, true),
        (batch) => orSpilling(noted(batch), false),
      );
      return { ...gather, bytesPerRow: ranked * BYTES_PER_RANKED_VALUE };
    }
    if (!plan.calls.every((call) => call.definition.merge)) {
      if (!plan.takesPartials) return this.#gather(plan, same, whole, whole);
      const gather = this.#gather(plan, measured, whole, whole);
      // A cluster gives its values as lists, and every row that is held beside those would be made a list too.
      const meetsLists = scansOf(gather.input).some(({ table }) => table.capabilities.has("aggregation"));
      const mayDropRepeats = plan.calls.every(({ definition }) => definition.measure || definition.ignoresRepeats);
      return meetsLists && mayDropRepeats
        ? { ...gather, reduce: (rows) => withoutRepeatsSql(measured(rows), plan) }
        : gather;
    }
    return this.#gather(plan, states, (kept) => resultsSql(mergedStatesSql(kept, plan), plan, this.#emitter), whole);
  }

  #union(plan: Union): Step {
    const inputs = plan.branches.map(
      (branch): MapStep => ({
        kind: "map",
        description: "ALIGN columns",
        input: this.build(branch.plan),
        dropsRows: false,
        apply: (rows) => this.#renamed(rows, branch.attributes, plan.attributes),
      }),
    );
    return { kind: "union", description: describe(plan), inputs };
  }

  /** Keeps `from` as `to`. A batch of partial aggregates keeps its states, and may lack what only they needed. */
  #renamed(rows: Relation, from: readonly Attribute[], to: readonly Attribute[]): Relation {
    const cells = new Map<Sql, Cell>([...cellsOf(rows)].filter(([name]) => isStateName(name)));
    for (const [at, name] of from.map(nameOf).entries()) {
      if (!rows.columns.has(name)) continue;
      const renamed = nameOf(to[at] as Attribute);
      cells.set(renamed, cellOf(rows, name));
      this.#emitter.inlining.alias(renamed, name);
    }
    return project(cells, rows);
  }

  #join(plan: Join): Step {
    const equalities = plan.type === "attach" ? [] : plan.on.filter(({ comparison }) => comparison === "=");
    const left = this.build(plan.left);
    const dropsUnmatched = plan.type === "inner" || plan.type === "semi";
    const leftTargets = equalities.map((key) => (dropsUnmatched ? this.#targets(plan.left, key.left, key) : []));
    const right = this.build(plan.right);
    const links = equalities.flatMap((key, at): KeyLink[] => {
      // A null among the right side's keys decides a NOT IN, and a key filter would hide it.
      const rightTargets = plan.type === "mark" ? [] : this.#targets(plan.right, key.right, key);
      const type = sentType(key);
      return [
        { from: right, key: nameOf(key.right), type, to: left, targets: leftTargets[at] ?? [] },
        { from: left, key: nameOf(key.left), type, to: right, targets: rightTargets },
      ];
    });
    return {
      kind: "join",
      description: describe(plan),
      inputs: [left, right],
      links: links.filter(({ targets }) => targets.length > 0),
      divisible: [left],
      expectedRows: plan.expectedRows,
      apply: ([leftRows, rightRows]) => joinSql(leftRows as Relation, rightRows as Relation, plan),
    };
  }

  #targets(side: Plan, key: Attribute, condition: JoinCondition): KeyTarget[] {
    const origins = this.#sendsKeys ? keyOrigins(side, key, sentType(condition)) : [];
    return origins.map(({ scan, ...target }) => ({ ...target, scan: this.#scans.get(scan) as ScanStep }));
  }
}

/** With its stages as common table expressions. */
function inOneStatement(staged: (hold: Hold) => Relation): Relation {
  const stages: Sql[] = [];
  const { sql: rows, columns } = staged(
    (stage) => sql`stage_${stages.push(sql`stage_${stages.length + 1} AS (${stage})`)}`,
  );
  return { sql: sql`FROM (WITH ${stages} ${rows})`, columns };
}

/** The type as which one side's keys go to the other. Instants of two types go as epoch nanoseconds. */
function sentType({ left, right }: JoinCondition): ColumnType {
  return isInstant(left.type) && left.type !== right.type ? "date_micros" : left.type;
}

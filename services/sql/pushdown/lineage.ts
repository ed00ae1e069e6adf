import type { SqlColumn } from "../sources/columns.ts";
import { positionRead } from "./conditions.ts";
import type { Expression, Operator } from "./plan.ts";

/** A scan's column whose values an operator gives unchanged. */
export interface Origin {
  readonly scan: Operator;
  readonly column: SqlColumn;
  /** Taking away the scan's rows with some value takes away the output rows with that value, and changes no other. */
  readonly separable: boolean;
}

/** For each output column, all the places that its values come from, or undefined if one is unknown. */
type Outputs = readonly (readonly Origin[] | undefined)[];

/** Follows the columns of a plan down to its scans. Of an operator that it does not know, it knows nothing. */
export class Lineage {
  readonly #columnsOf: (scan: Operator) => readonly SqlColumn[] | undefined;
  readonly #known = new Map<Operator, Outputs | undefined>();
  readonly #definitions: ReadonlyMap<number | undefined, Operator | undefined>;

  constructor(operators: readonly Operator[], columnsOf: (scan: Operator) => readonly SqlColumn[] | undefined) {
    const ctes = operators.filter(({ type }) => type === "LOGICAL_MATERIALIZED_CTE");
    this.#definitions = new Map(ctes.map(({ table_index, children }) => [table_index, children[0]]));
    this.#columnsOf = columnsOf;
  }

  /** The origins of an expression over the output of `input`. */
  originsOf(expression: Expression | undefined, input: Operator | undefined): readonly Origin[] | undefined {
    return this.originsAt(positionRead(expression) ?? -1, input);
  }

  originsAt(position: number, input: Operator | undefined): readonly Origin[] | undefined {
    return this.#outputs(input)?.[position];
  }

  /** By the position in `column_indexes`. */
  columnsRead(scan: Operator): (SqlColumn | undefined)[] {
    return (scan.column_indexes ?? []).map(({ index }) => this.#columnsOf(scan)?.[Number(index)]);
  }

  #outputs(operator: Operator | undefined): Outputs | undefined {
    if (!operator) return undefined;
    if (!this.#known.has(operator)) this.#known.set(operator, this.#derive(operator));
    return this.#known.get(operator);
  }

  #derive(operator: Operator): Outputs | undefined {
    const [input] = operator.children;
    const over = (expressions: readonly Expression[] = []): Outputs =>
      expressions.map((each) => this.originsOf(each, input));
    const passed = (): Outputs | undefined =>
      picked(this.#outputs(input), operator.projection_map ?? operator.projections);
    switch (operator.type) {
      case "LOGICAL_GET": {
        if (!this.#columnsOf(operator)) return undefined;
        const read = this.columnsRead(operator).map(
          (column) => column && [{ scan: operator, column, separable: true }],
        );
        return picked(read, operator.projection_ids);
      }
      case "LOGICAL_PROJECTION":
        return over(operator.expressions);
      case "LOGICAL_FILTER":
      case "LOGICAL_ORDER_BY":
        return passed();
      case "LOGICAL_TOP_N":
      case "LOGICAL_LIMIT":
      case "LOGICAL_DISTINCT":
        return entangled(passed());
      case "LOGICAL_AGGREGATE_AND_GROUP_BY":
        if ((operator.grouping_sets?.length ?? 0) > 1) return undefined;
        return [...over(operator.groups), ...(operator.expressions ?? []).map(() => undefined)];
      case "LOGICAL_UNION": {
        const branches = operator.children.map((child) => this.#outputs(child));
        return branches[0]?.map((_, at) =>
          branches.every((each) => each?.[at]) ? branches.flatMap((each) => each?.[at] ?? []) : undefined,
        );
      }
      case "LOGICAL_CTE_REF":
        return (
          entangled(this.#outputs(this.#definitions.get(operator.cte_index))) ??
          operator.chunk_types?.map(() => undefined)
        );
      case "LOGICAL_MATERIALIZED_CTE":
        return this.#outputs(operator.children[1]);
      case "LOGICAL_COMPARISON_JOIN":
        return this.#joined(operator);
      default:
        return undefined;
    }
  }

  #joined({ children, join_type, left_projection_map, right_projection_map }: Operator): Outputs | undefined {
    const left = picked(this.#outputs(children[0]), left_projection_map);
    const right = picked(this.#outputs(children[1]), right_projection_map);
    if (join_type === "SEMI" || join_type === "ANTI") return left;
    if (join_type === "RIGHT_SEMI" || join_type === "RIGHT_ANTI") return right;
    if (join_type === "MARK") return left && [...left, undefined];
    if (!left || !right) return undefined;
    // A side that the join fills with nulls has values that no scan gave.
    const filled = (side: Outputs): Outputs => side.map(() => undefined);
    if (join_type === "INNER") return [...left, ...right];
    if (join_type === "LEFT") return [...left, ...filled(right)];
    return join_type === "RIGHT" ? [...filled(left), ...right] : undefined;
  }
}

function picked(outputs: Outputs | undefined, positions: readonly number[] = []): Outputs | undefined {
  return positions.length === 0 ? outputs : positions.map((at) => outputs?.[at]);
}

function entangled(outputs: Outputs | undefined): Outputs | undefined {
  return outputs?.map((origins) => origins?.map((origin) => ({ ...origin, separable: false })));
}

import { isColumnType } from "../types.ts";
import type { Attribute, Expression } from "./expression.ts";
import type { Join, OrderKey, Plan } from "./plan.ts";

const JOIN_NAMES: Readonly<Record<Join["type"], string>> = {
  left: "LEFT JOIN",
  inner: "INNER JOIN",
  semi: "KEEP ROWS IN subquery",
  mark: "TEST ROWS IN subquery",
  attach: "ATTACH group results",
};

/** One line about a node, without its inputs. */
export function describe(plan: Plan): string {
  switch (plan.kind) {
    case "scan":
      return `SCAN ${plan.table.name}${clause("WHERE", plan.conditions.map(describeExpression), " AND ")}`;
    case "row":
      return "ROW";
    case "eval":
      return `EVAL ${labels(plan.fields.map(({ attribute }) => attribute)).join(", ")}`;
    case "filter":
      return `WHERE ${plan.conditions.map(describeExpression).join(" AND ")}`;
    case "sample":
      return `SAMPLE ${plan.probability}`;
    case "project":
      return `KEEP ${labels(plan.attributes).join(", ")}`.trim();
    case "limit":
      return `LIMIT ${plan.count}${sortedBy(plan.order)}`;
    case "limit_by":
      return `LIMIT ${plan.count}${clause("BY", labels(plan.keys))}${sortedBy(plan.order)}`;
    case "rank":
      return `NUMBER ROWS${sortedBy(plan.order)}`;
    case "expand":
      return `MV_EXPAND ${plan.from.label}`;
    case "aggregate": {
      const calls = new Set(plan.calls.map(({ site }) => site.text));
      return `STATS${clause("", [...calls])}${clause("BY", labels(plan.keys.map(({ to }) => to)))}`;
    }
    case "union":
      return "UNION";
    case "join": {
      const on = plan.on.map(({ left, comparison, right }) => `${left.label} ${comparison} ${right.label}`);
      return `${JOIN_NAMES[plan.type]}${clause("ON", on, " AND ")}`;
    }
    case "share":
    case "reuse":
      return "COMPUTE ONCE";
  }
}

export function describeExpression(expression: Expression): string {
  if (expression.kind === "call") return expression.site.text;
  if (expression.kind === "reference") return expression.attribute.label;
  return isColumnType(expression.type) ? String(expression.constant) : expression.type;
}

function labels(attributes: readonly Attribute[]): string[] {
  return attributes.map(({ label }) => label);
}

function sortedBy(order: readonly OrderKey[]): string {
  const keys = order.filter((key) => !key.breaksTies);
  return clause(
    "SORTED BY",
    keys.map((key) => `${key.attribute.label}${key.descending ? " DESC" : ""}`),
  );
}

function clause(keyword: string, items: readonly string[], separator = ", "): string {
  return items.length === 0 ? "" : `${keyword && ` ${keyword}`} ${items.join(separator)}`;
}

import { stringify } from "lossless-json";
import type { VNode } from "preact";
import type { Facts } from "../api/queries.ts";

function isBlank(value: unknown): boolean {
  return value === undefined || value === null || (typeof value === "object" && Object.keys(value).length === 0);
}

function describe(value: unknown): VNode | string {
  if (typeof value !== "object") return String(value);
  if (Array.isArray(value) && value.every((item) => typeof item !== "object")) {
    return value.join(value.some((item) => String(item).length > 30) ? "\n" : ", ");
  }
  return <pre>{stringify(value, undefined, 2)}</pre>;
}

/** Names and values, less the blank ones. */
export function FactList({ facts }: { readonly facts: Facts }): VNode {
  const given = Object.entries(facts).filter(([, value]) => !isBlank(value));
  return (
    <dl class="facts">
      {given.map(([name, value]) => [<dt key={`name ${name}`}>{name}</dt>, <dd key={name}>{describe(value)}</dd>])}
    </dl>
  );
}

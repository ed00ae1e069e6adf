import type { Compilation } from "../compilation.ts";
import type { Node } from "../syntax/tree.ts";
import type { Edits } from "./edits.ts";
import type { OperandTypes } from "./operand-types.ts";

export interface RuleContext {
  readonly zone: string;
  readonly types: OperandTypes;
  readonly edits: Edits;
  readonly compilation: Compilation;
}

/** Runs once all types are known, and after the changes to the node's operands. */
export type Change = () => Promise<unknown>;

/** Looks at a node of the statement as it was written, and says what the zone changes in it. */
export type Rule = (node: Node, context: RuleContext) => Promise<Change[]>;

import type { Json } from "../../connectors/contract/json.ts";
import type { EngineChoice } from "../../connectors/contract/query-context.ts";
import type { Sql } from "../../connectors/contract/sql.ts";
import type { Session } from "../engine/session.ts";
import type { Planner } from "./planner.ts";
import type { PostgresDialect } from "./postgres/dialect.ts";
import type { InternalNames } from "./sources/internal-names.ts";
import type { Node } from "./syntax/tree.ts";

export interface SqlRequest {
  readonly query: string;
  /** Literals, by position from "1" or by name. */
  readonly params: ReadonlyMap<string, Sql>;
  /** Query DSL, applied to every source that the query reads. */
  readonly filter?: Json;
  /** UTC unless set. */
  readonly timeZone?: string;
  readonly pushdown: boolean;
  readonly engine?: EngineChoice;
  readonly wildcardsMatchDatasets: boolean;
  /** Set where the statement means what it does in PostgreSQL. */
  readonly postgres?: PostgresDialect;
  /** Gives the tree to run, where that is more than the text says. A view puts what it is asked around its own. */
  readonly parse?: (compilation: Compilation) => Promise<Node>;
}

/** What all the stages of one compilation share. */
export interface Compilation {
  /** As the user wrote it. */
  readonly text: string;
  /** Undefined for UTC. */
  readonly zone?: string;
  readonly session: Session;
  readonly planner: Planner;
  readonly names: InternalNames;
}

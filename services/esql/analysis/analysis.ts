import type { Namespace, QueryView } from "../../../catalog/namespace.ts";
import type { ColumnType, Days } from "../../../connectors/contract/column.ts";
import type { Table } from "../../../connectors/contract/table.ts";
import type { Session } from "../../engine/session.ts";
import type { RequestFilter } from "../../language/filter/request-filter.ts";
import { positionOf } from "../../language/position.ts";
import type { Nesting } from "../../language/view-nesting.ts";
import type { Emitter } from "../emit/emitter.ts";
import type { Attribute, Site } from "../plan/expression.ts";
import type { Query, Span } from "../syntax/ast.ts";
import type { OpenQuestions } from "./open-questions.ts";
import { Problems } from "./problems.ts";
import type { QuerySettings } from "./query-settings.ts";
import type { Rows } from "./rows.ts";

export interface AnalysisInput {
  readonly text: string;
  readonly session: Session;
  readonly namespace: Namespace;
  /** The request's `filter`. */
  readonly filter: RequestFilter | undefined;
  readonly settings: QuerySettings;
  readonly emitter: Emitter;
  /** Set while the text is a view's: the views that lead to it, itself included. */
  readonly views?: readonly string[];
  /** How many views the query has taken in so far, at any depth. */
  readonly expansions: { count: number };
  readonly questions: OpenQuestions;
  readonly pushdown: boolean;
  /** For a view that is a tier of another, and so cannot become part of the plan. */
  viewTable(view: QueryView, nesting: Nesting, isFiltered: boolean): Promise<Table>;
}

/** Passed in, since commands contain queries and queries contain commands. */
type AnalyzeQuery = (query: Query, analysis: Analysis) => Promise<Rows>;

/** The state of one pass over a query. */
export class Analysis {
  readonly input: AnalysisInput;
  readonly problems: Problems;
  /** Names that an earlier pass found in no source, which `unmapped_fields` adds to each. */
  readonly unmapped: readonly string[];
  readonly unknownColumns = new Set<string>();
  /** Raised only if this pass is the one that counts. */
  readonly warnings: string[] = [];
  readonly analyzeQuery: AnalyzeQuery;

  constructor(input: AnalysisInput, unmapped: readonly string[], analyzeQuery: AnalyzeQuery) {
    this.input = input;
    this.problems = new Problems(input.text);
    this.unmapped = unmapped;
    this.analyzeQuery = analyzeQuery;
  }

  attribute(label: string, type: ColumnType, days?: Days): Attribute {
    return { id: this.input.emitter.nextId(), label, type, days };
  }

  textOf(span: Span): string {
    return this.input.text.slice(span.start, span.end);
  }

  /** Most sites never raise a warning, and finding the line means reading the query up to it. */
  siteOf(span: Span): Site {
    const { text } = this.input;
    return { text: this.textOf(span), position: () => positionOf(text, span.start) };
  }

  warn(span: Span, message: string): void {
    const { line, column } = positionOf(this.input.text, span.start);
    this.warnings.push(`Line ${line}:${column}: ${message}`);
  }
}

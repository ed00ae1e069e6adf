import { type Field, gainsValues } from "../mapping/field.ts";
import type { Schema } from "../mapping/schema.ts";
import { anyClause, type Clause, everyClause, exists, MATCH_NONE, notClause } from "./clause.ts";
import type { DocumentsDoubt } from "./doubt.ts";

/** A column as the cluster sees it. */
export interface IndexedForm {
  /** The field that holds its whole values: for text, the keyword multi-field. */
  readonly field: Field;
  /** Matches every document whose value `field` lacks, and perhaps others. */
  readonly skipped: Clause;
}

export function indexedFormOf(column: Field, schema: Schema): IndexedForm {
  const field = column.keyword ?? column;
  // A multi-field also lacks the values of documents that were indexed before it was added.
  if (field === column && field.ignoreAbove === undefined) return { field, skipped: MATCH_NONE };
  const absent = notClause(exists(field.name));
  const listed = schema.recordsLongStrings ? { term: { _ignored: field.name } } : undefined;
  if (!field.parent) return { field, skipped: listed ?? absent };
  const unrepeated = everyClause([...(seesEveryValue(field.parent) ? [exists(field.parent.name)] : []), absent]);
  return { field, skipped: anyClause([unrepeated, listed ?? MATCH_NONE]) };
}

/** Whether `exists` finds every document that has a value. */
export function seesEveryValue(field: Field): boolean {
  return (field.indexed || field.words !== undefined) && field.ignoreAbove === undefined;
}

export function skippedDoubts({ field, skipped }: IndexedForm): DocumentsDoubt[] {
  if (skipped === MATCH_NONE) return [];
  return [{ kind: "documents", clause: skipped, what: `may hold a value that [${field.name}] did not index` }];
}

/** Why the cluster cannot sort, group or count by this field, if it cannot. */
export function whyNotColumnar(field: Field): string | undefined {
  if (field.words) return `[${field.name}] is text without a keyword sub-field`;
  if (!field.docValues) return `[${field.name}] has no doc values that Sluice can use`;
  return whyAltered(field);
}

/** Why the index's values for this field are not the documents' own, if they are not. */
export function whyAltered(field: Field): string | undefined {
  if (field.normalized) return `[${field.name}] has a normalizer`;
  if (gainsValues(field)) return `[${field.name}] ${field.copyTarget ? "is a copy_to target" : "has a null_value"}`;
  return undefined;
}

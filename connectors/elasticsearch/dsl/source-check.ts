import { alternativesOf, anyClause, type Clause, everyClause, exists, notClause } from "./clause.ts";

/** A question that only a script answers, mostly from `_source`: in which documents does it hold more of a field than the index does? */
export interface SourceCheck {
  /**
   * `unindexed`: the index has no value at all. `hidden`: it has some, but not all. `irregular`: the document has several
   * values or an empty string. `several` and `repeated` ask the same of doc values, and need no `path`.
   */
  readonly finds: "unindexed" | "hidden" | "irregular" | "several" | "repeated";
  readonly field: string;
  readonly path: string;
  /** A repeated string is one more value, as it is in text. */
  readonly countsRepeats?: boolean;
  /** Only a string of at most this length counts as unindexed. */
  readonly upTo?: number;
  /** Only a document that was written before the field was mapped can be found. */
  readonly onlyBeforeMapping?: boolean;
  /** It stands for all the documents that have not been cleared, and runs no script. */
  readonly isSkipped?: boolean;
}

export const NO_SOURCE = /no _source in this script/;

/**
 * Names and paths go in as parameters, so the cluster compiles this once. OpenSearch 3 reads past the end of a segment's
 * last list of addresses, and may fail there. Such a document counts as found, and so is fetched.
 */
const SCRIPT = `
void collect(def node, String path, List found) {
  if (node instanceof List) {
    for (def item : node) { collect(item, path, found); }
  } else if (node instanceof Map) {
    if (path.isEmpty()) { return; }
    collect(node.get(path), '', found);
    for (int dot = path.indexOf('.'); dot >= 0; dot = path.indexOf('.', dot + 1)) {
      collect(node.get(path.substring(0, dot)), path.substring(dot + 1), found);
    }
  } else if (node != null && path.isEmpty()) {
    found.add(node.toString());
  }
}
def source = params._source;
if (source == null) { throw new IllegalStateException('${NO_SOURCE.source}'); }
List found = new ArrayList();
collect(source, params.path, found);
if (params.finds == 'irregular') { return found.size() > 1 || found.contains('') ? 1 : 0; }
if (params.finds == 'unindexed') {
  for (String value : found) { if (params.up_to < 0 || value.length() <= params.up_to) { return 1; } }
  return 0;
}
if (found.size() < 2) { return 0; }
int held = 0;
try { held = doc[params.field].size(); } catch (Exception unreadable) { return 1; }
return (params.repeats ? found.size() : new HashSet(found).size()) > held ? 1 : 0;
`.replace(/\s+/g, " ");

const DOC_VALUES_SCRIPTS: Partial<Record<SourceCheck["finds"], string>> = {
  several: "doc[params.field].size() > 1 ? 1 : 0",
  repeated: "def all = doc[params.field]; return all.size() > 1 && new HashSet(all).size() < all.size() ? 1 : 0;",
};

/** A user's filter can spell the same JSON, but is never one of these objects. */
const checks = new WeakMap<object, SourceCheck>();

/** Stands for the documents that the check finds. It becomes Query DSL only when a request is sent. */
export function foundBy(check: SourceCheck): Clause {
  const clause = { source_check: { ...check } };
  checks.set(clause, check);
  return clause;
}

/** Stands for the documents that have several doc values in the field. */
export function withSeveral(field: string): Clause {
  return foundBy({ finds: "several", field, path: "" });
}

export function readsDocValues({ finds }: SourceCheck): boolean {
  return finds in DOC_VALUES_SCRIPTS;
}

export function keyOfCheck({ finds, field, path, countsRepeats = false, upTo }: SourceCheck): string {
  return JSON.stringify([finds, field, path, countsRepeats, upTo]);
}

/** The checks that stand anywhere in a request, or in a part of one. */
export function checksIn(node: unknown): SourceCheck[] {
  const found = new Map<string, SourceCheck>();
  withChecksAs(node, (check) => {
    found.set(keyOfCheck(check), check);
    return {};
  });
  return [...found.values()];
}

/** Gives `node` itself if it holds no check. */
export function withChecksAs<Node>(node: Node, spell: (check: SourceCheck) => Clause): Node {
  if (typeof node !== "object" || node === null) return node;
  const check = checks.get(node);
  if (check) return spell(check) as Node;
  const before = Array.isArray(node) ? node : Object.values(node);
  const after = before.map((inner) => withChecksAs(inner, spell));
  if (after.every((inner, at) => inner === before[at])) return node;
  return (
    Array.isArray(node) ? after : Object.fromEntries(Object.keys(node).map((key, at) => [key, after[at]]))
  ) as Node;
}

/** The documents that the check could find, as far as the index can tell. */
export function suspectsOf({ finds, field }: SourceCheck): Clause {
  return finds === "unindexed" ? notClause(exists(field)) : exists(field);
}

/** Those of `among` that the check finds. Of all queries, only one that scores can read `_source`. */
export function scriptClause(
  { finds, field, path, countsRepeats = false, upTo = -1 }: SourceCheck,
  among: Clause,
): Clause {
  const params = { field, path, finds, repeats: countsRepeats, up_to: upTo };
  return {
    script_score: { query: among, min_score: 1, script: { source: DOC_VALUES_SCRIPTS[finds] ?? SCRIPT, params } },
  };
}

export const ALARM = /a document needs a closer look/;

/**
 * Matches nothing, and fails the request if it meets one of `documents` that is not `exempt`. Unlike a probe, it costs
 * nothing for the others.
 */
export function alarmAt(documents: Clause, exempt: Clause): Clause {
  const source = "if (params.reason != null) { throw new IllegalStateException(params.reason); } return 1;";
  const query = everyClause([documents, notClause(exempt)]);
  const alarm = { script_score: { query, min_score: 1, script: { source, params: { reason: ALARM.source } } } };
  // A cluster drops a clause from a segment where it has no match, but cannot tell that of a script, and then collects
  // every match of the request one by one.
  return everyClause([withoutScripts(documents), alarm]);
}

/** At least the documents of the clause. */
function withoutScripts(clause: Clause): Clause {
  const check = checks.get(clause);
  if (check) return foundBy({ ...check, isSkipped: true });
  if (checksIn(clause).length === 0) return clause;
  const alternatives = alternativesOf(clause);
  if (alternatives.length > 1) return anyClause(alternatives.map(withoutScripts));
  const { filter = [] } = (clause.bool ?? {}) as { filter?: Clause[] };
  return everyClause(filter.map(withoutScripts));
}

/** Sequence numbers, with both ends included. */
export type Span = readonly [from: number, to: number];

export function writtenIn(spans: readonly Span[]): Clause {
  return anyClause(spans.map(([gte, lte]) => ({ range: { _seq_no: { gte, lte } } })));
}

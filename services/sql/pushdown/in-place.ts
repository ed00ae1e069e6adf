import { COPY_COST, MANY_KEYS } from "../../engine/join/links.ts";
import { NO_KEY_FILTERS, Scans } from "../../engine/scans.ts";
import { isFileScan, sizeOf } from "../../engine/size.ts";
import { type Step, scansOf } from "../../engine/step.ts";
import type { Compilation } from "../compilation.ts";
import type { Reference } from "../sources/references.ts";
import { isAggregate } from "../syntax/functions.ts";
import { ownNodes } from "../syntax/tree.ts";
import { branchesOf } from "./branches.ts";
import { derivedTablesOf } from "./derived-tables.ts";
import type { Division, Fetch } from "./fetches.ts";
import { isTranslated } from "./predicates.ts";

const LONG_ROWS = 1_000_000;
/** A row group has far more rows than this, so its partials by so many keys are worth remembering. */
const FEW_KEYS = 2000;

/** Of a statement that reads only files. */
export interface FileSizes {
  /** What all its scans take of the spool. */
  readonly bytes: number;
  rowsOf(reference: Reference): number;
}

/** Undefined unless they cost little to find. */
export async function fileSizes(whole: Division, steps: Step): Promise<FileSizes | undefined> {
  const scanSteps = scansOf(steps);
  if (whole.anyRows || !scanSteps.every(isFileScan)) return undefined;
  // Even an estimate must not open the files that such a condition rules out.
  if (whole.fetches.filter(isOpaque).some(readsPartitions)) return undefined;

  const scans = new Scans(steps);
  const sizes = await Promise.all(scanSteps.map((step) => sizeOf(step, scans, NO_KEY_FILTERS)));
  const rowsOf = ({ tables }: Reference): number =>
    Math.max(
      0,
      ...sizes.filter((_, at) => tables.some((table) => table === scanSteps[at]?.table)).map(({ rows }) => rows),
    );
  return { bytes: sizes.reduce((sum, { bytes }) => sum + bytes, 0), rowsOf };
}

/**
 * Whether the statement joins columnar files that all fit the spool. DuckDB then does best with it as it is written, and
 * only the references that this gives gain by having their own conditions applied early: they may have keys to send.
 */
export function joinedInPlace(
  whole: Division,
  { bytes, rowsOf }: FileSizes,
  { session, planner }: Compilation,
): Reference[] | undefined {
  if (!session.spool.hasRoomToReadAhead(bytes)) return undefined;
  const { fetches, equalities } = whole;
  const remembers = ({ tables }: Reference): boolean =>
    tables.every(({ capabilities }) => capabilities.has("remembered_partials"));
  const keysOf = (others: readonly Fetch[]): number =>
    others.reduce((product, { reference }) => product * rowsOf(reference), 1);
  // A long table is best grouped by its key before it meets a short one that leaves none of its rows out.
  const [long, ...short] = fetches.toSorted((a, b) => rowsOf(b.reference) - rowsOf(a.reference));
  const isLong = !!long && rowsOf(long.reference) >= LONG_ROWS;
  if (isLong && short.length === 1 && short[0]?.conditions.length === 0 && keysOf(short) <= MANY_KEYS) return undefined;
  // So is one whose groups can be remembered, whatever the others leave out. The sides of a union meet no other.
  for (const source of long ? [long.reference, ...derivedTablesOf(whole, planner.functions, rowsOf)] : []) {
    const beneath = branchesOf(source).map(({ reference }) => reference);
    const others = fetches.filter(({ reference }) => !beneath.includes(reference));
    const isAggregated = ownNodes(source.query).some((node) => isAggregate(node, planner.functions));
    const meetsFew = others.length === 0 || (isLong && !others.includes(long) && keysOf(others) <= FEW_KEYS);
    if (isAggregated && beneath.every(remembers) && meetsFew) return undefined;
  }
  const givesKeys = (reference: Reference): boolean =>
    equalities.some(
      ({ from, to }) => from.reference === reference && COPY_COST * rowsOf(reference) <= rowsOf(to.reference),
    );
  return fetches
    .filter(isOpaque)
    .map(({ reference }) => reference)
    .filter(givesKeys);
}

function isOpaque({ conditions, reference }: Fetch): boolean {
  return !isTranslated(conditions, reference);
}

function readsPartitions({ columns }: Fetch): boolean {
  return columns.some(({ origins }) => [...origins.values()].some(({ singleValued }) => singleValued));
}

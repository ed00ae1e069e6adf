import type { Column } from "../../connectors/contract/column.ts";
import type { ComputedPredicate, Predicate } from "../../connectors/contract/predicate.ts";
import { conjunctsOf } from "../../connectors/values/predicate-sql.ts";
import { type ScanStep, type Step, scansOf } from "./step.ts";

/**
 * Lets the datasets beneath a view skip folders by conditions that only DuckDB can judge, such as one on `date_parse(day, …)`.
 * Each row of `steps` must come from one row of a scan. `originOf` gives the column that the view passes on unchanged.
 */
export function handOnHints(
  steps: Step,
  filters: readonly Predicate[],
  originOf: (column: Column, scan: ScanStep) => Column | undefined,
): void {
  const computed = filters.flatMap(conjunctsOf).filter((each) => each.kind === "computed");
  for (const scan of computed.length > 0 ? scansOf(steps) : []) {
    const { table, request } = scan;
    if ((table.class !== "dataset" && table.class !== "view") || request.limit || request.aggregate) continue;
    const hints = computed.flatMap(({ columns, description, keep }): ComputedPredicate[] => {
      const origins = columns.flatMap((column) => {
        const origin = originOf(column, scan);
        return origin?.type === column.type && (origin.singleValued || table.class === "view") ? origin : [];
      });
      const isWhole = origins.length === columns.length;
      return isWhole ? [{ kind: "computed", columns: origins, description, keep, isHint: true }] : [];
    });
    if (hints.length > 0) Object.assign(scan, { request: { ...request, filters: [...request.filters, ...hints] } });
  }
}

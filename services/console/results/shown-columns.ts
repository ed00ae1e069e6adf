import type { Rows } from "../api/queries.ts";

/** Past this many, the few that have values would be lost among the rest. */
const MANY_COLUMNS = 50;

/** The places of the columns that a table shows at first. */
export function shownColumns({ columns, rows }: Rows): number[] {
  const all = columns.map((_, at) => at);
  const filled = all.length > MANY_COLUMNS ? all.filter((at) => rows.some((row) => row[at] !== null)) : all;
  return filled.length > 0 ? filled : all.slice(0, MANY_COLUMNS);
}

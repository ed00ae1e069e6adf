import { stat } from "node:fs/promises";
import type { SluiceError } from "../../connectors/contract/errors.ts";
import { type Sql, sql, text } from "../../connectors/contract/sql.ts";
import type { Session } from "./session.ts";

const SIZE_CHECK_INTERVAL_MS = 50;

export interface SpooledText {
  /** Lasts until the session closes. */
  readonly path: string;
  readonly lineCount: number;
}

/** Has DuckDB write the one VARCHAR column of `lines` to a file, as it is, within the budget for results. */
export async function spoolText(session: Session, lines: Sql): Promise<SpooledText> {
  const file = await session.resultSpool.reserve(0, "txt");
  const account = async (): Promise<void> => file.growTo((await stat(file.path).catch(() => undefined))?.size ?? 0);
  const watch = setInterval(
    () => account().catch((overBudget: SluiceError) => session.abort(overBudget)),
    SIZE_CHECK_INTERVAL_MS,
  );
  try {
    const lineCount = await session.database.run(
      sql`COPY (${lines}) TO ${text(file.path)} (FORMAT csv, HEADER false, QUOTE '', ESCAPE '', USE_TMP_FILE false)`,
    );
    await account();
    return { path: file.path, lineCount };
  } finally {
    clearInterval(watch);
  }
}

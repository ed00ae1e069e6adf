import type { Connection } from "../../engine/connection.ts";
import type { Site } from "../plan/expression.ts";
import type { Emitter } from "./emitter.ts";

const FAILURES_PER_SITE = 20;

/** Turns the failures of rows into Elastic's pair of warnings. */
export function rowWarnings(database: Connection, warn: (message: string) => void): NonNullable<Emitter["report"]> {
  const failures = new Map<Site, number>();
  return (site, message) =>
    database.report((cause) => {
      const count = failures.get(site) ?? 0;
      if (count >= FAILURES_PER_SITE) return false;
      failures.set(site, count + 1);
      const { line, column } = site.position();
      warn(
        `Line ${line}:${column}: evaluation of [${site.text}] failed, treating result as null. Only first ${FAILURES_PER_SITE} failures recorded.`,
      );
      warn(`Line ${line}:${column}: ${cause}`);
      return true;
    }, message);
}

import type { VNode } from "preact";
import { counted, formatBytes } from "../ui/format.ts";
import { Busy, Empty, Problem } from "../ui/states.tsx";
import type { Run } from "./use-run.ts";

/** What stands in for the answer while there is none. */
export function RunStatus({ state, progress, error }: Run): VNode {
  if (error) return <Problem title="The query failed" error={error} />;
  if (state === "cancelled") return <Empty icon="stop" title="Cancelled" />;
  const percent = typeof progress?.fraction === "number" ? ` ${Math.floor(progress.fraction * 100)}%` : "";
  return (
    <>
      <Busy fraction={progress?.fraction} />
      <Empty icon="clock" title={`Running…${percent}`}>
        {progress && (
          <p>
            {counted(progress.rows, "row")} and {formatBytes(progress.bytes)} read so far
          </p>
        )}
      </Empty>
    </>
  );
}

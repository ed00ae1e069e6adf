import type { VNode } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import type { Preview } from "../api/catalog.ts";
import type { Column, Facts } from "../api/queries.ts";
import { Table } from "../results/table.tsx";
import { Button } from "../ui/button.tsx";
import { counted, formatBytes } from "../ui/format.ts";
import { Icon } from "../ui/icon.tsx";
import { Busy, Caution, Empty, Problem } from "../ui/states.tsx";
import type { Outcome } from "../ui/use-action.ts";
import { remediesFor } from "./dataset-settings.ts";

const TYPES = "keyword text integer long unsigned_long double boolean date date_nanos ip version".split(" ");

interface Props {
  readonly preview: Outcome<Preview | undefined>;
  /** The declared types, by column. */
  readonly types: ReadonlyMap<string, string>;
  /** Undefined takes the declaration back. */
  readonly onType: (column: string, type: string | undefined) => void;
  readonly onSetting: (key: string, value: unknown) => void;
}

export function DatasetPreview({ preview: { value, error, isBusy }, types, onType, onSetting }: Props): VNode {
  const shown = isBusy ? undefined : value;
  const card = useRef<HTMLDivElement>(null);
  // On a low screen it is below the settings, where nobody would see that it has come.
  useLayoutEffect(() => {
    if (!shown && !error) return;
    const warning = card.current?.parentElement?.querySelector(".notice.whole");
    (warning ?? card.current)?.scrollIntoView({ block: warning ? "start" : "nearest" });
  }, [shown, error]);
  function typeChooser({ name, type }: Column): VNode {
    return (
      <div class="row">
        <select
          aria-label={`Type of ${name}`}
          value={types.get(name) ?? ""}
          onChange={({ currentTarget }) => onType(name, currentTarget.value || undefined)}
        >
          <option value="">{types.has(name) ? "As found" : `${type} (found)`}</option>
          {[...new Set([...TYPES, types.get(name) ?? "keyword"])].map((each) => (
            <option key={each}>{each}</option>
          ))}
        </select>
        <Caution warnings={shown?.warnings.filter((warning) => warning.includes(`olumn [${name}]`)) ?? []} />
      </div>
    );
  }
  return (
    <>
      {shown?.warnings.map((warning) => (
        <div key={warning} class="notice warning whole">
          <Icon name="warning" />
          <div>
            <p>{warning.replace(/^Dataset \[_preview\]: /, "")}</p>
            <div class="row">
              {remediesFor(warning).map(([label, key, setting]) => (
                <Button key={label} onClick={() => onSetting(key, setting)}>
                  {label}
                </Button>
              ))}
            </div>
          </div>
        </div>
      ))}
      <div class="card preview" ref={card}>
        {isBusy && <Busy />}
        {error && (
          <Problem title="The preview failed" error={error}>
            <div class="row">
              {[...types].map(
                ([name, type]) =>
                  error.message.includes(`[${name}]`) && (
                    <Button key={name} onClick={() => onType(name, undefined)}>
                      Do not read {name} as {type}
                    </Button>
                  ),
              )}
            </div>
          </Problem>
        )}
        {shown && <p class="bar muted">{summary(shown.columns.length, shown.about)}</p>}
        {shown && <Table columns={shown.columns} rows={shown.rows} underName={typeChooser} leastWidth={184} />}
        {!shown && !error && !isBusy && <Empty icon="view" title="Preview shows the files, columns and first rows" />}
      </div>
    </>
  );
}

function summary(columnCount: number, { format, file_count, total_bytes, partitions }: Facts): string {
  const keys = Array.isArray(partitions) ? partitions.map(({ name }) => name) : [];
  const parts = [
    format,
    typeof file_count === "number" && counted(file_count, "file"),
    typeof total_bytes === "number" && formatBytes(total_bytes),
    counted(columnCount, "column"),
    keys.length > 0 && `partitioned by ${keys.join(", ")}`,
  ];
  return parts.filter(Boolean).join(" · ");
}

import type { VNode } from "preact";
import { useMemo, useState } from "preact/hooks";
import { esqlSource } from "../../completion/quote-name.ts";
import { columnsOf, type Entry, previewDataset } from "../api/catalog.ts";
import { isAdmin } from "../api/identity.ts";
import type { Cell, Rows } from "../api/queries.ts";
import { Table } from "../results/table.tsx";
import { Choice } from "../ui/button.tsx";
import { SearchBox } from "../ui/fields.tsx";
import { counted, exactText } from "../ui/format.ts";
import { Busy, Empty, Problem, Warnings } from "../ui/states.tsx";
import { useLoad } from "../ui/use-action.ts";

const TABS = [
  ["columns", "Columns"],
  ["history", "History"],
] as const;

type Contents = Rows & { readonly warnings: readonly string[] };

const headings = (names: readonly string[]): Rows["columns"] => names.map((name) => ({ name, type: "keyword" }));

/** The body of a dataset that reads the entry, if that may be an Iceberg or a Delta table. */
function tableBodyOf(entry: Entry): object | undefined {
  if (entry.kind === "table") return { data_source: entry.data_source, resource: entry.name.replace(/^[^:]*:/, "") };
  if (entry.kind !== "dataset" || /\*|\.(?:parquet|csv|tsv|ndjson|gz|zst)$/i.test(entry.resource)) return undefined;
  return { data_source: entry.data_source, resource: entry.resource, settings: entry.settings };
}

async function loadColumns(entry: Entry, signal: AbortSignal): Promise<Contents> {
  const { columns, warnings } = await columnsOf(`FROM ${esqlSource(entry.name)}`, undefined, { signal });
  return { columns: headings(["Name", "Type"]), rows: columns.map(({ name, type }) => [name, type]), warnings };
}

async function loadHistory(body: object, signal: AbortSignal): Promise<Contents> {
  const { about, warnings } = await previewDataset(body, 0, signal);
  const commits = about.table?.history ?? [];
  const keys = [...new Set(commits.flatMap(Object.keys))];
  return {
    columns: headings(keys),
    rows: commits.map((each) => keys.map((key) => (each[key] ?? null) as Cell)),
    warnings,
  };
}

/** Its columns, and a table's commits. It loads them again when `refreshes` changes. */
export function EntryContents({ entry, refreshes }: { readonly entry: Entry; readonly refreshes: number }): VNode {
  const [tab, setTab] = useState<"columns" | "history">("columns");
  const table = isAdmin.value ? tableBodyOf(entry) : undefined;
  const { value, error, isBusy } = useLoad(
    (signal) => (tab === "history" && table ? loadHistory(table, signal) : loadColumns(entry, signal)),
    [entry, tab, refreshes],
  );
  const shown = isBusy ? undefined : value;
  const [typed, setTyped] = useState("");
  const word = tab === "columns" ? typed.trim().toLowerCase() : "";
  const rows = useMemo(
    () => shown?.rows.filter((row) => exactText(row[0]).toLowerCase().includes(word)) ?? [],
    [shown, word],
  );
  return (
    <>
      {isBusy && <Busy />}
      <div class="bar">
        {table && <Choice label="Contents" value={tab} options={TABS} onChange={setTab} />}
        {shown && <h3>{counted(shown.rows.length, tab === "history" ? "version" : "column")}</h3>}
        <span class="spacer" />
        {tab === "columns" && <SearchBox label="Find a column" value={typed} onChange={setTyped} />}
      </div>
      {error && <Problem title={`Its ${tab} could not be read`} error={error} />}
      {shown && <Warnings warnings={shown.warnings} />}
      {shown && shown.rows.length > 0 && <Table columns={shown.columns} rows={rows} />}
      {shown?.rows.length === 0 && tab === "history" && (
        <Empty icon="history" title="Only Iceberg and Delta tables have a history" />
      )}
    </>
  );
}

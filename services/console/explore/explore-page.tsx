import { useSignal } from "@preact/signals";
import type { VNode } from "preact";
import { useLayoutEffect, useMemo, useState } from "preact/hooks";
import { esqlSource } from "../../completion/quote-name.ts";
import { columnsOf, timeFieldOf } from "../api/catalog.ts";
import { isAdmin } from "../api/identity.ts";
import { AddToDashboard } from "../dashboards/add-to-dashboard.tsx";
import { linkOf } from "../query/draft.ts";
import { Starters } from "../query/starters.tsx";
import { isTime } from "../results/column-kinds.ts";
import { useChartLibrary } from "../results/visual.tsx";
import { go, remember } from "../route.ts";
import { boundsOf, timeParameters } from "../time/time-range.ts";
import { zone } from "../time/zone.ts";
import { Button, Choice } from "../ui/button.tsx";
import { SelectField } from "../ui/fields.tsx";
import { copyAddress } from "../ui/share.ts";
import { Busy, Problem, Warnings } from "../ui/states.tsx";
import { useLoad } from "../ui/use-action.ts";
import { asker, type Exploring } from "./exploring.ts";
import { Findings } from "./findings.tsx";
import { lastSearch, type Search, searchInLink, searchLink, withFilter } from "./search.ts";
import { FilterChips, SearchBar } from "./search-bar.tsx";
import { SearchQueries } from "./search-queries.ts";
import { searchedWords } from "./searched-words.ts";

const PARTS = [
  ["bar", "The histogram"],
  ["table", "The rows"],
] as const;

/** Each step goes to another address, so Back undoes it. */
export function ExplorePage({ parameters }: { readonly parameters: URLSearchParams }): VNode {
  const { search, warnings } = useMemo(() => searchInLink(parameters), [parameters]);
  const { source, range, kql } = search;
  const [{ refreshes, refreshed }, setRefresh] = useState<{ refreshes: number; refreshed?: Search }>({ refreshes: 0 });
  const isFresh = refreshed === search;
  const [adding, setAdding] = useState<"bar" | "table">();
  const filled = useSignal<ReadonlySet<string>>(new Set());
  const wordsIn = useMemo(() => searchedWords(kql), [kql]);
  useLayoutEffect(() => {
    setAdding(undefined);
    lastSearch.change(() => searchLink(search));
  }, [search]);

  function change(changes: Partial<Search>): void {
    const link = searchLink({ ...search, ...changes });
    if (link === searchLink(search)) setRefresh({ refreshes: refreshes + 1, refreshed: search });
    else go(link);
  }

  const described = useLoad(
    async (signal) => {
      if (!source) return undefined;
      // It is asked beside the columns, and waited for only where there is a choice.
      const own = timeFieldOf(source, signal);
      const { columns } = await columnsOf(`FROM ${esqlSource(source)}`, undefined, { signal, isFresh });
      return { source, columns, timeField: columns.filter(isTime).length > 1 ? await own : undefined };
    },
    [source, refreshes],
  );
  useChartLibrary();
  const columns = described.value?.source === source ? described.value.columns : undefined;
  const fields = useMemo(() => new Map(columns?.map((column) => [column.name, column])), [columns]);
  const ownTimeField = described.value?.timeField;
  const queries = useMemo(
    () => columns && new SearchQueries(search, columns, ownTimeField),
    [search, columns, ownTimeField],
  );

  // Filters and columns narrow the same rows, so only a new search moves "now".
  const { ask, bounds } = useMemo(() => {
    const now = Date.now();
    return { ask: asker(timeParameters(range, now)), bounds: boundsOf(range, now) };
  }, [source, kql, range.from, range.to, refreshes, zone.value]);

  const exploring: Exploring | undefined = queries && {
    search,
    queries,
    fields,
    ask,
    isFresh,
    wordsIn,
    change,
    filter: (filter) => change({ filters: withFilter(search.filters, filter) }),
    toggleColumn(field) {
      const others = search.columns.filter((name) => name !== field);
      const sort = search.sort?.field === field ? undefined : search.sort;
      change(others.length < search.columns.length ? { columns: others, sort } : { columns: [...others, field] });
    },
  };
  const times = columns?.filter(isTime) ?? [];
  return (
    <div class="page explore">
      {described.isBusy && <Busy />}
      <div class="toolbar">
        <h1>Explore</h1>
        {queries?.time && times.length > 1 && (
          <div class="inline">
            <SelectField
              label="Time field"
              options={times.map(({ name }) => [name, name])}
              value={queries.time.name}
              onChange={(timeField) => change({ timeField, sort: undefined })}
            />
          </div>
        )}
        <span class="spacer" />
        {queries && (
          <>
            <Button quiet icon="link" onClick={() => copyLink(search)}>
              Copy link
            </Button>
            <Button quiet icon="query" href={linkOf({ language: "esql", query: queries.table(), range })}>
              Open as ES|QL
            </Button>
            {isAdmin.value && (
              <Button quiet icon="dashboards" onClick={() => setAdding(queries.time ? "bar" : "table")}>
                Add to dashboard
              </Button>
            )}
          </>
        )}
      </div>
      <SearchBar search={search} exploring={exploring} filled={filled} onChange={change} />
      <FilterChips filters={search.filters} onChange={(filters) => change({ filters })} />
      <Warnings warnings={warnings} />
      {described.error && <Problem title={`${source} could not be opened`} error={described.error} />}
      {!source && (
        <div class="card fill">
          <Starters title="Choose what to explore" onChoose={(source) => change({ source })} />
        </div>
      )}
      {exploring && (
        <Findings
          key={source}
          exploring={exploring}
          bounds={bounds}
          filled={filled}
          onRange={(range) => change({ range })}
        />
      )}
      {queries && adding && (
        <AddToDashboard
          panel={{ type: adding, language: "esql", query: adding === "bar" ? queries.histogram() : queries.table() }}
          range={range}
          onClose={() => setAdding(undefined)}
        >
          {queries.time && (
            <div class="row">
              <Choice label="Part" value={adding} options={PARTS} onChange={setAdding} />
            </div>
          )}
        </AddToDashboard>
      )}
    </div>
  );
}

/** With the time range, which an address that was typed may lack. */
function copyLink(search: Search): void {
  remember(searchLink(search));
  copyAddress();
}

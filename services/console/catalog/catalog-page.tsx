import type { VNode } from "preact";
import { useLayoutEffect, useState } from "preact/hooks";
import type { Defined, Entry, Kind } from "../api/catalog.ts";
import { readDefinitions } from "../api/definitions.ts";
import { isAdmin } from "../api/identity.ts";
import { go, linkTo, route } from "../route.ts";
import { Button } from "../ui/button.tsx";
import { SearchBox } from "../ui/fields.tsx";
import { Icon } from "../ui/icon.tsx";
import { Busy, Empty, Problem, Warnings } from "../ui/states.tsx";
import { toast } from "../ui/toast.tsx";
import { DataSourceForm } from "./data-source-form.tsx";
import { DatasetForm } from "./dataset-form.tsx";
import { EntryDetail } from "./entry-detail.tsx";
import { type Catalog, useCatalog } from "./use-catalog.ts";
import { ViewForm } from "./view-form.tsx";

const GROUPS: readonly (readonly [Kind, string])[] = [
  ["data_source", "Data sources"],
  ["dataset", "Datasets"],
  ["view", "Views"],
  ["table", "Tables"],
  ["index", "Indices"],
];
const MAX_LISTED = 200;

export function CatalogPage({ kind, name }: { readonly kind?: string; readonly name?: string }): VNode {
  const [changes, setChanges] = useState(0);
  const [filter, setFilter] = useState("");
  const [form, setForm] = useState<{ readonly kind: Kind; readonly entry?: Defined }>();
  // Whoever goes Back has agreed to leave the form.
  useLayoutEffect(() => setForm(undefined), [route.value.visit]);
  const catalog = useCatalog(changes);
  const { entries, error, isBusy, warnings } = catalog;
  const selected = entries.find((entry) => entry.kind === kind && entry.name === name);
  const sources = entries.filter((entry) => entry.kind === "data_source");

  function isShown(group: Kind): boolean {
    if (group === "table") return entries.some((entry) => entry.kind === group);
    return isAdmin.value || group !== "data_source";
  }

  function show(...path: string[]): void {
    setChanges(changes + 1);
    go(linkTo(["catalog", ...path]));
  }

  async function reopen(): Promise<void> {
    if (!form?.entry) return;
    const { kind, name } = form.entry;
    setChanges(changes + 1);
    const [current] = await readDefinitions<Defined>(kind, name);
    if (current) setForm({ kind, entry: { ...current, kind } as Defined });
  }

  const formProps = {
    onClose: () => setForm(undefined),
    onReload: () => reopen().catch((error) => toast(error.message)),
    onSaved: (saved: string) => show(form?.kind ?? "", saved),
  };

  function detail(): VNode | undefined {
    if (error) return <Problem title="The catalog could not be read" error={error} />;
    if (selected)
      return (
        <EntryDetail
          key={`${kind} ${name}`}
          entry={selected}
          onEdit={(entry) => setForm({ kind: entry.kind, entry })}
          onReload={() => setChanges(changes + 1)}
          onDeleted={() => show()}
        />
      );
    if (isBusy) return undefined;
    if (warnings.length > 0 && (kind === "index" || kind === "table")) {
      return <Empty icon="warning" title={`${name} may be in a source that did not answer`} />;
    }
    if (sources.length > 0 || !isAdmin.value)
      return (
        <Empty
          icon="catalog"
          title={name ? `There is nothing named ${name}` : "Choose an entry to see its columns and settings"}
        />
      );
    return (
      <Empty icon="data_source" title="Connect your first data source">
        <p>
          A data source is an S3 account, a local folder, a cluster or a catalog of tables. Indices and tables appear by
          themselves, and files are named by datasets.
        </p>
      </Empty>
    );
  }

  return (
    <div class="page">
      <div class="toolbar">
        <h1>Catalog</h1>
        <span class="spacer" />
        {isAdmin.value && (
          <Button icon="add" primary={!isBusy && sources.length === 0} onClick={() => setForm({ kind: "data_source" })}>
            Add data source
          </Button>
        )}
        {isAdmin.value && (
          <Button icon="add" onClick={() => setForm({ kind: "view" })}>
            Add view
          </Button>
        )}
        {isAdmin.value && (
          <Button
            icon="add"
            primary={sources.length > 0}
            disabled={sources.length === 0}
            onClick={() => setForm({ kind: "dataset" })}
          >
            Add dataset
          </Button>
        )}
      </div>
      <Warnings warnings={warnings} />
      <div class="columns">
        <nav class="card entries" aria-label="Catalog">
          <SearchBox label="Filter by name" value={filter} onChange={setFilter} />
          {GROUPS.filter(([group]) => isShown(group)).map(([group, title]) => (
            <Group key={group} kind={group} title={title} catalog={catalog} filter={filter} selected={selected} />
          ))}
        </nav>
        <section class="card fill" aria-label="Details">
          {isBusy && !selected && <Busy />}
          {detail()}
        </section>
      </div>
      {form?.kind === "data_source" && (
        <DataSourceForm
          key={form.entry?.version}
          {...formProps}
          saved={form.entry?.kind === "data_source" ? form.entry : undefined}
        />
      )}
      {form?.kind === "dataset" && (
        <DatasetForm
          key={form.entry?.version}
          {...formProps}
          sources={sources}
          source={
            selected?.kind === "data_source"
              ? selected.name
              : selected?.kind === "dataset"
                ? selected.data_source
                : undefined
          }
          saved={form.entry?.kind === "dataset" ? form.entry : undefined}
        />
      )}
      {form?.kind === "view" && (
        <ViewForm
          key={form.entry?.version}
          {...formProps}
          saved={form.entry?.kind === "view" ? form.entry : undefined}
        />
      )}
    </div>
  );
}

function Group({
  kind,
  title,
  catalog,
  filter,
  selected,
}: {
  kind: Kind;
  title: string;
  catalog: Catalog;
  filter: string;
  selected?: Entry;
}): VNode {
  const entries = catalog.entries.filter(
    (entry) => entry.kind === kind && entry.name.toLowerCase().includes(filter.trim().toLowerCase()),
  );
  const isListed = kind === "index" || kind === "table";
  const isUnknown = entries.length === 0 && (catalog.isBusy || (isListed && catalog.warnings.length > 0));
  return (
    <>
      <h2>
        {title} {!isUnknown && <span class="badge">{entries.length}</span>}
      </h2>
      {isListed && catalog.isListing && <small class="late">Waiting for the sources…</small>}
      {entries.slice(0, MAX_LISTED).map((entry) => (
        <a
          key={entry.name}
          href={linkTo(["catalog", kind, entry.name])}
          aria-current={entry === selected ? "page" : undefined}
        >
          <Icon name={kind} /> <span>{entry.name}</span>
        </a>
      ))}
      {entries.length > MAX_LISTED && <small>and {entries.length - MAX_LISTED} more. Filter to find them.</small>}
    </>
  );
}

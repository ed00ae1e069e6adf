import type { Catalog } from "../../catalog/catalog.ts";

const NAMES = 7;

/** An endless series of changes. Each of its steps leaves a catalog unlike that of any other. */
function changeAt(step: number) {
  const kind = step % 3 === 0 ? "source" : "view";
  return { kind, name: `${kind}-${step % NAMES}`, mark: `${step}` };
}

export function applyChange(catalog: Catalog, step: number) {
  const { kind, name, mark } = changeAt(step);
  if (kind === "view") return catalog.edit.putView(name, { query: `${mark} ${"padding ".repeat(1200)}` }, () => {});
  const settings = { access_key: `key-${mark}`, secret_key: `secret-${mark}` };
  return catalog.edit.putDataSource(name, { type: "s3", description: mark, settings });
}

/** By name, the step that last wrote it. */
export function marksIn(catalog: Catalog) {
  return Object.fromEntries([
    ...catalog.views(["*"]).map(({ name, query }) => [name, query.split(" ")[0]]),
    ...catalog.dataSources(["*"]).map(({ name, description }) => [name, description]),
  ]);
}

export function marksAfter(steps: number) {
  const changes = Array.from({ length: steps }, (_, step) => changeAt(step));
  return Object.fromEntries(changes.map(({ name, mark }) => [name, mark]));
}

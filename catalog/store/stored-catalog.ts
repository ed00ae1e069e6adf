import { z } from "zod";
import { ConfigError } from "../../config/config-error.ts";
import { dashboardDefinition } from "../dashboard.ts";
import { byName, type Definitions, dataSourceDefinition, datasetDefinition, viewDefinition } from "../definitions.ts";
import type { CatalogStore } from "./catalog-store.ts";

/** Goes up with any change that an older Sluice would misread, or would lose when it writes. */
const FORMAT = 1;

const header = z.object({ format: z.int().positive() });
const contents = header.extend({
  data_sources: z.array(dataSourceDefinition),
  datasets: z.array(datasetDefinition),
  views: z.array(viewDefinition),
  dashboards: z.array(dashboardDefinition).default([]),
});

export async function loadDefinitions(store: CatalogStore): Promise<Definitions> {
  const text = await store.read();
  if (text === undefined)
    return { dataSources: new Map(), datasets: new Map(), views: new Map(), dashboards: new Map() };

  function readAs<T>(schema: z.ZodType<T>, document: string): T {
    try {
      return schema.parse(JSON.parse(document));
    } catch (error) {
      const cause = error instanceof z.ZodError ? z.prettifyError(error) : (error as Error).message;
      throw new ConfigError(`${store.location} is damaged. Restore it, or move it away to start empty.\n${cause}`);
    }
  }

  const { format } = readAs(header, text);
  if (format > FORMAT) {
    throw new ConfigError(
      `${store.location} has format ${format}, and this version of Sluice reads format ${FORMAT}. ` +
        "Upgrade Sluice, or use another data_dir. The file was left as it is.",
    );
  }
  const { data_sources, datasets, views, dashboards } = readAs(contents, text);
  return {
    dataSources: byName(data_sources),
    datasets: byName(datasets),
    views: byName(views),
    dashboards: byName(dashboards),
  };
}

export async function saveDefinitions(
  store: CatalogStore,
  { dataSources, datasets, views, dashboards }: Definitions,
): Promise<void> {
  const document = {
    format: FORMAT,
    data_sources: [...dataSources.values()].filter(({ origin }) => origin === undefined),
    datasets: [...datasets.values()].filter(({ origin }) => origin === undefined),
    views: [...views.values()],
    dashboards: [...dashboards.values()],
  };
  await store.write(`${JSON.stringify(document, undefined, 2)}\n`);
}

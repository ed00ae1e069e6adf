import type { VNode } from "preact";
import { useEffect, useErrorBoundary } from "preact/hooks";
import { needsKey } from "./api/api-key.ts";
import { listDashboards } from "./api/dashboards.ts";
import { identity, loadIdentity } from "./api/identity.ts";
import { CatalogPage } from "./catalog/catalog-page.tsx";
import { DashboardList } from "./dashboards/dashboard-list.tsx";
import { DashboardPage } from "./dashboards/dashboard-page.tsx";
import { ExplorePage } from "./explore/explore-page.tsx";
import { lastSearch } from "./explore/search.ts";
import logo from "./logo.svg";
import { QueryPage } from "./query/query-page.tsx";
import { linkTo, type Route, route } from "./route.ts";
import { Account, SignIn } from "./sign-in.tsx";
import { ZonePicker } from "./time/zone-picker.tsx";
import { Button } from "./ui/button.tsx";
import { Icon } from "./ui/icon.tsx";
import { Busy, Empty, Problem } from "./ui/states.tsx";
import { theme, toggleTheme } from "./ui/theme.ts";
import { Toast } from "./ui/toast.tsx";
import { useLoad } from "./ui/use-action.ts";

const SECTIONS = [
  ["explore", "Explore"],
  ["query", "Query"],
  ["dashboards", "Dashboards"],
  ["catalog", "Catalog"],
] as const;

export function App(): VNode {
  const [section] = route.value.path;
  const isDark = theme.value === "dark";
  useEffect(() => {
    document.title = `${SECTIONS.find(([name]) => name === section)?.[1] ?? "Console"} · Sluice`;
  }, [section]);
  return (
    <>
      <header class="top">
        <span class="brand">
          <img src={logo} alt="" width="24" height="24" /> Sluice
        </span>
        <nav aria-label="Sections">
          {SECTIONS.map(([name, label]) => (
            <a
              key={name}
              href={name === "explore" && section !== name && identity.value ? lastSearch.value : linkTo([name])}
              aria-current={name === section ? "page" : undefined}
            >
              <Icon name={name} /> {label}
            </a>
          ))}
        </nav>
        <Account />
        {identity.value && <ZonePicker />}
        <Button
          quiet
          icon={isDark ? "sun" : "moon"}
          label={`Use the ${isDark ? "light" : "dark"} theme`}
          onClick={toggleTheme}
        />
      </header>
      <main>
        <Content />
      </main>
      <Toast />
    </>
  );
}

function Content(): VNode {
  const { path, visit } = route.value;
  const isKnown = identity.value !== undefined;
  const { error } = useLoad(async () => isKnown || loadIdentity(), [visit]);
  const waiting = error ? <Problem title="The console could not start" error={error} /> : <Busy />;
  return (
    <>
      {/* These keep their lists, their filters and the focus from one address to the next. */}
      {isKnown ? (
        <Page key={path[0] === "catalog" || path[0] === "explore" ? path[0] : visit} {...route.value} />
      ) : (
        !needsKey.value && waiting
      )}
      {needsKey.value && <SignIn />}
    </>
  );
}

function Page({ path: [section, name, ...rest], parameters }: Route): VNode {
  const [crash] = useErrorBoundary();
  if (crash) return <Problem title="The console failed to draw this page" error={crash} />;
  if (section === undefined) return <Home />;
  if (section === "explore") return <ExplorePage parameters={parameters} />;
  if (section === "query") return <QueryPage parameters={parameters} />;
  if (section === "catalog") return <CatalogPage kind={name} name={rest[0]} />;
  if (section === "dashboards") return name ? <DashboardPage name={name} parameters={parameters} /> : <DashboardList />;
  return <Empty icon="warning" title="There is no such page" />;
}

/** Opens the only dashboard if there is just one, as in the demo, and otherwise the editor. */
function Home(): null {
  useEffect(() => {
    const { hash } = location;
    listDashboards()
      .catch(() => [])
      .then(([first, second]) => {
        // The user may have gone somewhere meanwhile.
        if (location.hash === hash) location.replace(linkTo(first && !second ? ["dashboards", first.name] : ["query"]));
      });
  }, []);
  return null;
}

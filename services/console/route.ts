import { signal } from "@preact/signals";

/** The place in the console. It is kept after the `#`, so a query in a link never reaches a server's log. */
export interface Route {
  readonly path: readonly string[];
  readonly parameters: URLSearchParams;
  /** Counts the moves from place to place, so that a page can start afresh on each. */
  readonly visit: number;
}

type Parameters = Readonly<Record<string, string>>;

let leavingLosesWork = false;
let shownHash = location.hash;

function readRoute(visit: number): Route {
  const [, path = "", search] = /^#?\/?([^?]*)(.*)$/s.exec(location.hash) ?? [];
  const decoded = (part: string): string => new URLSearchParams(`p=${part}`).get("p") ?? "";
  return { path: path.split("/").filter(Boolean).map(decoded), parameters: new URLSearchParams(search), visit };
}

export const route = signal(readRoute(0));

addEventListener("hashchange", () => {
  if (leavingLosesWork && !confirm("Leave without saving your changes?")) return history.pushState(null, "", shownHash);
  shownHash = location.hash;
  route.value = readRoute(route.value.visit + 1);
});
addEventListener("beforeunload", (event) => leavingLosesWork && event.preventDefault());

export function linkTo(path: readonly string[], parameters: Parameters = {}): string {
  const search = String(new URLSearchParams(parameters));
  return `#/${path.map(encodeURIComponent).join("/")}${search && `?${search}`}`;
}

export function go(link: string): void {
  location.hash = link;
}

/** Puts the page's state in the address bar, without reloading the page. */
export function remember(link: string): void {
  history.replaceState(null, "", link);
  shownHash = location.hash;
}

export function askBeforeLeaving(ask: boolean): void {
  leavingLosesWork = ask;
}

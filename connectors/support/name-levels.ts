/** Dots part the levels of a catalog table's name, so one inside a level is written `%2E`. */
export function escapeLevel(level: string): string {
  return level.replace(/%(?=2E|25)/g, "%25").replaceAll(".", "%2E");
}

export function unescapeLevel(written: string): string {
  return written.replace(/%2E|%25/g, decodeURIComponent);
}

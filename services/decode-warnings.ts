/** The texts in a response's `Warning` headers, which a client gets joined by commas. */
export function decodeWarnings(header: string): string[] {
  return [...header.matchAll(/299 \S+ "((?:[^"\\]|\\.)*)"/g)].map(([, quoted = ""]) =>
    decodeURIComponent(quoted.replace(/\\(.)/g, "$1")),
  );
}

import { statSync } from "node:fs";
import { homedir } from "node:os";
import { resolve } from "node:path";

/** A dataset's resource for a glob that may be relative to `folder`, whose own name is never a pattern. */
export function fileResource(glob: string, folder: string): string {
  if (glob.startsWith("file://")) return glob;
  const [base, rest] = glob.startsWith("~/") ? [homedir(), glob.slice(2)] : [folder, glob];
  const path = resolve(base.replace(/[*?[{,]/g, "[$&]"), rest);
  const isFolder = glob.endsWith("/") || statSync(resolve(base, rest), { throwIfNoEntry: false })?.isDirectory();
  return `file://${path}${isFolder ? "/" : ""}`;
}

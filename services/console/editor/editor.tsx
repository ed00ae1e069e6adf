import type { VNode } from "preact";
import { lazyModule } from "../ui/lazy-module.ts";
import { Problem } from "../ui/states.tsx";
import type { EditorProps } from "./code-editor.tsx";

export const LANGUAGES = [
  ["esql", "ES|QL"],
  ["sql", "SQL"],
] as const;

const useCodeEditor = lazyModule(() => import("./code-editor.tsx"));

export function Editor(props: EditorProps): VNode {
  const { value, error } = useCodeEditor();
  if (error) return <Problem title="The editor could not be loaded. Reload the page." error={error} />;
  return value ? <value.CodeEditor {...props} /> : <div class="editor" />;
}

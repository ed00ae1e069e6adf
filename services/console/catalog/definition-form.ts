import { definitionPath, type Kind } from "../api/catalog.ts";
import { request } from "../api/client.ts";
import type { Facts } from "../api/queries.ts";

export interface FormProps<Definition> {
  /** Undefined for a new one. */
  readonly saved: Definition | undefined;
  readonly taken: readonly string[];
  readonly onSaved: (name: string) => void;
  readonly onClose: () => void;
}

export async function saveDefinition(kind: Kind, name: string, body: object, form: FormProps<unknown>): Promise<void> {
  if (!form.saved && form.taken.includes(name))
    throw new Error(`The name ${name} is taken. Choose another, or edit that one.`);
  await request("PUT", definitionPath(kind, name), { body });
  form.onSaved(name);
}

export function jsonText(facts: Facts = {}): string {
  return Object.keys(facts).length > 0 ? JSON.stringify(facts, undefined, 2) : "";
}

export function readJsonField(label: string, text: string): Facts | undefined {
  try {
    const value = text.trim() ? JSON.parse(text) : undefined;
    if (value === undefined || value?.constructor === Object) return value;
  } catch (error) {
    throw new Error(`${label}: ${(error as Error).message}`);
  }
  throw new Error(`${label}: write a JSON object, such as {"key": "value"}`);
}

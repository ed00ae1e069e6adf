import type { VNode } from "preact";
import type { Variable } from "../../../catalog/dashboard.ts";
import { type Question, runQuery, type Scalar } from "../api/queries.ts";
import { SelectField } from "../ui/fields.tsx";

/** The text of each chosen value, by variable. */
export type Choices = ReadonlyMap<string, string>;

export interface Resolved {
  readonly variable: Variable;
  readonly options: readonly Scalar[];
  /** Null is All. */
  readonly value: Scalar;
  readonly error?: Error;
}

type Parameters = Question["parameters"];

/** In order, since a variable's query may use the time range and the variables before it. */
export async function resolveVariables(
  variables: readonly Variable[],
  choices: Choices,
  time: Parameters,
  signal: AbortSignal,
): Promise<Resolved[]> {
  const resolved: Resolved[] = [];
  for (const variable of variables) {
    const { options, error } = await optionsOf(variable, withVariables(time, resolved), signal);
    const chosen = choices.get(variable.name);
    const unchosen = variable.include_all ? null : (options[0] ?? null);
    // A choice that the list no longer has is kept, rather than silently showing other data.
    const value = chosen === undefined ? unchosen : (options.find((option) => `${option}` === chosen) ?? chosen);
    resolved.push({ variable, options, value, error });
  }
  return resolved;
}

async function optionsOf(
  { query, values = [] }: Variable,
  parameters: Parameters,
  signal: AbortSignal,
): Promise<Pick<Resolved, "options" | "error">> {
  if (query === undefined) return { options: values };
  try {
    const { rows } = await runQuery(
      { language: /^\s*(?:SELECT|WITH)\b/i.test(query) ? "sql" : "esql", query, parameters },
      signal,
    );
    return { options: [...new Set(rows.flatMap(([first]) => first ?? []))] as Scalar[] };
  } catch (error) {
    return { options: [], error: error as Error };
  }
}

export function withVariables(time: Parameters, resolved: readonly Resolved[]): Parameters {
  return new Map([...time, ...resolved.map(({ variable, value }) => [variable.name, value] as const)]);
}

export function VariablePicker({
  variable,
  options,
  value,
  error,
  onChoose,
}: Resolved & { onChoose: (text: string | undefined) => void }): VNode {
  const texts = [...new Set([...options, value].filter((option) => option !== null).map(String))];
  const all = variable.include_all ? [["all", "All"] as const] : [];
  return (
    <div class="variable">
      <SelectField
        label={variable.label || variable.name}
        options={[...all, ...texts.map((text) => [`=${text}`, text] as const)]}
        value={value === null ? "all" : `=${value}`}
        onChange={(option) => onChoose(option === "all" ? undefined : option.slice(1))}
      />
      {error && (
        <small class="bad" role="alert">
          {error.message}
        </small>
      )}
    </div>
  );
}

// Writes docs/functions.md from the function table when run as a script.
import { writeFileSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { stringify } from "lossless-json";
import { typeName } from "../../connectors/contract/column.ts";
import type {
  Example,
  FunctionDefinition,
  FunctionGroup,
  Parameter,
} from "../../services/esql/functions/definition.ts";
import { FUNCTIONS } from "../../services/esql/functions/table.ts";
import { ANY_VALUE, type EsqlType, NUMERIC, ORDERED, STRING } from "../../services/esql/types.ts";

export const REFERENCE_PATH = fileURLToPath(new URL("../../docs/functions.md", import.meta.url));

const TITLES: Record<Exclude<FunctionGroup, "internal">, string> = {
  operator: "Operators",
  aggregate: "Aggregates",
  grouping: "Grouping",
  conditional: "Conditionals",
  conversion: "Conversions",
  date: "Dates",
  string: "Strings",
  math: "Math",
  "multi-value": "Multi-values",
  ip: "IP addresses",
  hash: "Hashes",
  "full-text": "Full-text",
  vector: "Vectors",
};

const FAMILIES: [string, readonly EsqlType[]][] = [
  ["any", ANY_VALUE],
  ["ordered", ORDERED],
  ["number", NUMERIC],
  ["string", STRING],
];

const code = (text: string) => `\`${text.replaceAll("|", "\\|")}\``;

function typesOf({ accepts, constant }: Parameter) {
  let rest = [...accepts];
  const names: string[] = [];
  for (const [name, family] of FAMILIES) {
    if (!family.every((type) => rest.includes(type))) continue;
    names.push(name);
    rest = rest.filter((type) => !family.includes(type));
  }
  return `${constant ? "constant " : ""}${[...new Set([...names, ...rest.map(typeName)])].join("/")}`;
}

function callOf({ name, group, parameters, takesTimestamp }: FunctionDefinition) {
  if (group === "operator" || name === ":") return code(name === "NEGATE" ? "-x" : name);
  const written = parameters.slice(takesTimestamp ? 1 : 0).map((each) => {
    const text = `${each.name}${each.repeats ? ", …" : ""}`;
    return each.optional ? `[${text}]` : text;
  });
  return code(`${name}(${written.join(", ")})`);
}

function resultOf({ group, returns }: FunctionDefinition) {
  if (typeof returns === "function") return group === "conversion" ? returns([]) : "by its arguments";
  return { first: "as the first", shared: "their common type" }[returns as string] ?? returns;
}

function exampleOf({ call, result, warns }: Example) {
  return `${code(call)} → ${code(stringify(result) as string)}${warns ? " and a warning" : ""}`;
}

function rowOf(definition: FunctionDefinition) {
  const { aliases, summary, parameters, examples, takesTimestamp } = definition;
  const also = aliases ? ` Also ${aliases.map(code).join(", ")}.` : "";
  const types = `${parameters
    .slice(takesTimestamp ? 1 : 0)
    .map(typesOf)
    .join(", ")} → ${resultOf(definition)}`.trim();
  return `| ${callOf(definition)} | ${types} | ${summary.replaceAll("|", "\\|")}${also} | ${examples.map(exampleOf).join("<br>")} |`;
}

export function functionReference() {
  const sections = Object.entries(TITLES).map(([group, title]) => {
    const members = FUNCTIONS.filter((definition) => definition.group === group);
    const ordered = group === "operator" ? members : members.toSorted((a, b) => (a.name < b.name ? -1 : 1));
    return [`## ${title}`, "", "| Call | Types | Meaning | Example |", "|---|---|---|---|", ...ordered.map(rowOf)].join(
      "\n",
    );
  });
  const scripted = FUNCTIONS.flatMap((each) =>
    each.kind === "scalar" && each.scripted ? [`| ${code(each.name)} | ${each.scripted} |`] : [],
  );
  return `# Functions and operators

\`\`\`sh
sluice query 'ROW day = TO_DATETIME("2024-01-31") + 1 month, half = 7 / 2.0'
\`\`\`

These are the functions and operators of ES|QL. To try one, put its example after \`ROW\`, as above. Every example runs as a
test, and \`npm run docs\` writes this page.

A null argument gives null, and a multi-valued one gives null and a warning, unless the entry says otherwise. Conversions
work on each value, and aggregates read every value. [ES|QL](esql.md) has the rules on types and warnings.

Among the types, *number* is integer, long, unsigned_long or double; *string* is keyword or text; *ordered* adds boolean,
date, date_nanos, ip and version; and *any* adds dense_vector.

${sections.join("\n\n")}

## Calls that run JavaScript for each row

Everything else compiles to DuckDB's own SQL. These do so too, except in the cases given, where they are much slower.

| Function | When |
|---|---|
${scripted.join("\n")}
`;
}

if (process.argv[1] === fileURLToPath(import.meta.url)) writeFileSync(REFERENCE_PATH, functionReference());

import { type ColumnType, typeName } from "../contract/column.ts";
import { shown } from "../files/conversion/describe-bad-value.ts";
import type { FileColumn } from "../files/file-format.ts";
import {
  CUTS_NANOS,
  type Doubt,
  lacksTime,
  ROUNDS_LONGS,
  SPELLED_TYPES,
  type ValueKind,
} from "../files/schema/value-kinds.ts";
import { placeIn } from "../files/unreadable-file.ts";
import { isInstant } from "../values/dates/instant.ts";
import { widerSpelledType } from "../values/widen-types.ts";
import type { TextFile } from "./text-file.ts";

/** Text spells these, but no column is inferred to be one. */
const NEVER_INFERRED: readonly ColumnType[] = ["unsigned_long", "ip"];

const MANY_WORDS = 100;

/** `marked` is a JSON number or boolean, `quoted` a JSON string, and `bare` a CSV field, which may be either. */
export type Writing = "marked" | "quoted" | "bare";

interface Example {
  readonly value: string;
  readonly line: number;
  count: number;
}

/** The kinds of value that a sample holds in one column. */
export class TypeTally {
  #lacksTimes = true;
  readonly #kinds = new Map<ValueKind, Example>();
  readonly #writings = new Set<Writing>();
  /** The first whole number that a double would round. */
  #long: Example | undefined;

  get empty(): boolean {
    return this.#kinds.size === 0;
  }

  /** Whether it is text whatever else comes, so that strings need not be told apart any more. */
  get isWords(): boolean {
    return (this.#kinds.get("keyword")?.count ?? 0) > MANY_WORDS;
  }

  observe(kind: ValueKind, value: string, line: number, writing: Writing): void {
    this.#lacksTimes &&= !kind.includes("date") || lacksTime(value);
    this.#writings.add(writing);
    const seen = this.#kinds.get(kind);
    if (seen) seen.count++;
    else this.#kinds.set(kind, { value, line, count: 1 });
    if (kind === "long" && Math.abs(Number(value)) >= 2 ** 53) this.#long ??= { value, line, count: 1 };
  }

  column(name: string, file: TextFile): FileColumn {
    const kinds = [...this.#kinds.keys()];
    const spells = kinds.reduce<ColumnType | undefined>((type, kind) => {
      const own = SPELLED_TYPES[kind];
      return type && own && widerSpelledType(type, own);
    }, "null");
    if (spells === "null") return this.empty ? { name, type: "null" } : { name, type: "keyword", spells };
    const marked = this.#writings.has("marked");
    const warned = (column: FileColumn, [example, advice]: [Example?, string?]): FileColumn => {
      if (example === undefined) return column;
      const holds = `Column [${name}] is read as [${typeName(column.type)}] and holds ${shown(example.value)}`;
      return { ...column, warning: `${holds} in ${placeIn(file.object, example.line)}. ${advice}` };
    };
    const farKind = kinds.find((kind) => kind.startsWith("far_"));
    if (spells && isInstant(spells)) {
      const cut = farKind && (this.#kinds.get("far_date_nanos") ?? this.#kinds.get("date_nanos"));
      const days = spells === "date" && this.#lacksTimes ? ("seen" as const) : undefined;
      const column = { name, type: spells, farOff: farKind !== undefined, days };
      return cut ? warned({ ...column, type: "date_micros", rounds: true }, [cut, CUTS_NANOS]) : column;
    }
    const isAllQuoted = !marked && !this.#writings.has("bare");
    if (!spells || isAllQuoted || kinds.some((kind) => NEVER_INFERRED.includes(kind as ColumnType))) {
      return warned({ name, type: "keyword", spells }, this.#whyText(isAllQuoted) ?? []);
    }
    const rounded = spells === "double" ? this.#long : undefined;
    return warned({ name, type: spells, marked, rounds: rounded !== undefined }, [rounded, ROUNDS_LONGS]);
  }

  #whyText(isAllQuoted: boolean): [Example, string] | undefined {
    const kinds = this.#kinds;
    const isTyped = (kind: ValueKind): boolean => {
      const type = SPELLED_TYPES[kind];
      return type !== undefined && type !== "null" && (isAllQuoted ? isInstant(type) : !NEVER_INFERRED.includes(type));
    };
    const typed = [...kinds].filter(([kind]) => isTyped(kind));
    const mixed = "Its values are of several types; to choose one, declare it in [mappings].";
    const words = kinds.get("keyword") ?? kinds.get("ip");
    // A few numbers or dates among words are nothing to remark on.
    const mostlyTyped = typed.reduce((sum, [, { count }]) => sum + count, 0) >= (words?.count ?? 0);
    if (words) return this.#writings.has("marked") || mostlyTyped ? [words, mixed] : undefined;
    if (kinds.has("code") && !this.#writings.has("marked")) return undefined;
    const tooLarge = "That is too large for [long]; declare it as [unsigned_long] or [double] in [mappings].";
    const advice: [Doubt, string][] = [
      [
        "local_date",
        "To read it as a date, give its pattern in [datetime_format], such as [dd/MM/yyyy] or [MM/dd/yyyy||iso8601].",
      ],
      ["amount", "So it is sorted and compared as text. To compute with it, take the sign or unit off in the query."],
    ];
    if (!isAllQuoted) {
      const separator = "To read it as a number, set [decimal_separator] to the one that the file uses, [,] or [.].";
      advice.push(["separated_number", separator], ["unsigned_long", tooLarge], ["huge_number", tooLarge]);
    }
    if (typed.length > 0 && this.#writings.has("bare")) {
      advice.push(["placeholder", "If that stands for no value, name it in [null_value]."]);
    }
    for (const [doubt, sentence] of advice) {
      const example = kinds.get(doubt);
      if (example) return [example, sentence];
    }
    const odd = typed.at(-1)?.[1];
    return odd && [odd, mixed];
  }
}

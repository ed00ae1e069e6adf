import type { ColumnType } from "../contract/column.ts";
import { compileDateFormat } from "../contract/dates/date-format.ts";
import { parseIsoInstant } from "../contract/dates/iso.ts";
import { shown } from "../files/conversion/describe-bad-value.ts";
import { widenTypes } from "../files/conversion/widen-types.ts";
import type { FileColumn } from "../files/file-format.ts";
import { placeIn, type TextFile } from "./text-file.ts";

/** Text that stays text, although a setting could make something else of it. */
type Doubt = "code" | "huge_number" | "separated_number" | "local_date" | "placeholder";

export type ValueKind = "boolean" | "integer" | "long" | "double" | "date" | "date_nanos" | "keyword" | Doubt;

const DOUBTS: readonly ValueKind[] = ["code", "huge_number", "separated_number", "local_date", "placeholder"];
const ISO_DATE = /^\d{4}-\d\d-\d\d(?:$|[T ]\d)/;
/** As in `2024-03-15 10:00:00 UTC`, `2024-3-5 9:00` and `15/Mar/2024:10:00:00 +0000`. */
const NEARLY_ISO =
  /^(?:\d{4}-\d\d?-\d\d?|\d\d\/[A-Z][a-z]{2}\/\d{4})(?:[T :]\d\d?:\d\d[\d:.,]*(?: ?[+-][\d:]+)?(?: [A-Z]{2,4})?)?$/;
const LOCAL_DATE =
  /^(?:\d\d?([/.-])\d\d?\1(?:\d\d|\d{4})|\d{4}([/.])\d\d?\2\d\d?|\d\d?[ -][a-z]{3,9}[ -]\d{2,4}|[a-z]{3,9} \d\d?, \d{4})(?:,? \d\d?:\d\d.*)?$/i;

/** `digits` has an optional sign and no leading zero. */
export function wholeNumberKind(digits: string): ValueKind {
  if (digits.length < 10) return "integer";
  if (digits.length > 20) return "huge_number";
  const value = BigInt(digits);
  if (BigInt.asIntN(32, value) === value) return "integer";
  return BigInt.asIntN(64, value) === value ? "long" : "huge_number";
}

/** Tells dates from other text. */
export function dateKindReader(format: string | undefined): (value: string) => ValueKind {
  const compiled = format === undefined ? undefined : compileDateFormat(format);
  return (value) => {
    // A number is never taken for a date, even if the format would read it.
    if (/^[+-]?[\d.]*$/.test(value) && !LOCAL_DATE.test(value)) return "keyword";
    const iso = !compiled && ISO_DATE.test(value) ? parseIsoInstant(value, "UTC", { blankForT: true }) : undefined;
    const nanos = compiled?.parse(value) ?? iso;
    if (nanos === undefined) {
      const isOtherDate = LOCAL_DATE.test(value) || NEARLY_ISO.test(value) || (compiled && ISO_DATE.test(value));
      return isOtherDate ? "local_date" : "keyword";
    }
    return nanos % 1_000_000n !== 0n && nanos > 0n && nanos < 2n ** 63n ? "date_nanos" : "date";
  };
}

interface Example {
  readonly value: string;
  readonly line: number;
  count: number;
}

/** The kinds of value that a sample holds in one column. */
export class TypeTally {
  readonly #kinds = new Map<ValueKind, Example>();
  #certain = false;

  get empty(): boolean {
    return this.#kinds.size === 0;
  }

  /** `certain` says that the file itself marks the value's type, as JSON does for numbers and booleans. */
  observe(kind: ValueKind, value: string, line: number, certain = false): void {
    this.#certain ||= certain;
    const seen = this.#kinds.get(kind);
    if (seen) seen.count++;
    else this.#kinds.set(kind, { value, line, count: 1 });
  }

  column(name: string, file: TextFile): FileColumn {
    const type = [...this.#kinds.keys()]
      .map((kind) => (DOUBTS.includes(kind) ? "keyword" : (kind as ColumnType)))
      .reduce((a, b) => widenTypes(a, b).type, "null");
    const [example, advice] = (type === "keyword" ? this.#whyText() : type === "double" && this.#whyRounded()) || [];
    if (example === undefined) return { name, type };
    const holds = `Column [${name}] is read as [${type}] and holds ${shown(example.value)}`;
    return { name, type, warning: `${holds} in ${placeIn(file.object, example.line)}. ${advice}` };
  }

  #whyRounded(): [Example, string] | undefined {
    const example = this.#kinds.get("long");
    return (
      example && [
        example,
        "Doubles lose precision past 2^53; to keep every digit, declare it as [keyword] in [mappings].",
      ]
    );
  }

  #whyText(): [Example, string] | undefined {
    const kinds = this.#kinds;
    const typed = [...kinds].filter(([kind]) => kind !== "keyword" && !DOUBTS.includes(kind));
    const mixed = "Its values are of several types; to choose one, declare it in [mappings].";
    const words = kinds.get("keyword");
    // A few numbers or dates among words are nothing to remark on.
    const mostlyTyped = typed.reduce((sum, [, { count }]) => sum + count, 0) >= (words?.count ?? 0);
    if (words) return this.#certain || mostlyTyped ? [words, mixed] : undefined;
    if (kinds.has("code")) return undefined;
    const advice: [Doubt, string][] = [
      [
        "local_date",
        "To read it as a date, give its pattern in [datetime_format], such as [dd/MM/yyyy] or [MM/dd/yyyy||iso8601].",
      ],
      [
        "separated_number",
        "To read it as a number, set [decimal_separator] to the one that the file uses, [,] or [.].",
      ],
      ["huge_number", "That is too large for [long]; declare it as [unsigned_long] or [double] in [mappings]."],
    ];
    if (typed.length > 0) advice.push(["placeholder", "If that stands for no value, name it in [null_value]."]);
    for (const [doubt, sentence] of advice) {
      const example = kinds.get(doubt);
      if (example) return [example, sentence];
    }
    const odd = typed.at(-1)?.[1];
    return odd && [odd, mixed];
  }
}

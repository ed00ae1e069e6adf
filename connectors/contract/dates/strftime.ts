import { DEFAULT_LOCALE, namesOf } from "./locale.ts";
import type { Element, Field } from "./pattern.ts";

/** The code for each field, and how many digits it pads to. */
const NUMBER_CODES: Partial<Record<Field, readonly [string, number]>> = {
  year: ["%Y", 4],
  yearOfEra: ["%Y", 4],
  month: ["%m", 2],
  day: ["%d", 2],
  dayOfYear: ["%j", 3],
  hour: ["%H", 2],
  clockHourOfAmpm: ["%I", 2],
  minute: ["%M", 2],
  second: ["%S", 2],
};

const NAME_CODES: Readonly<Record<string, string>> = {
  "month short": "%b",
  "month long": "%B",
  "weekday short": "%a",
  "weekday long": "%A",
  "ampm short": "%p",
};

/** What DuckDB's `strftime` and `strptime` call the element, for years of four digits and whole milliseconds. */
export function strftimeCode(element: Element, locale: string): string | undefined {
  switch (element.kind) {
    case "literal":
      return element.text.includes("\0") ? undefined : element.text.replaceAll("%", "%%");
    case "number": {
      const [code, digits] = NUMBER_CODES[element.field] ?? [];
      return element.minDigits === digits ? code : undefined;
    }
    case "fraction":
      return element.minDigits === 3 && element.maxDigits === 3 ? "%g" : undefined;
    case "name": {
      const english = namesOf(element, locale).join() === namesOf(element, DEFAULT_LOCALE).join();
      return english ? NAME_CODES[`${element.field} ${element.width}`] : undefined;
    }
    default:
      return undefined;
  }
}

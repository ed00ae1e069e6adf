import { shown } from "../files/conversion/describe-bad-value.ts";
import { groupedNumberPattern } from "../files/conversion/number-from-text.ts";
import type { DatasetSettings } from "../files/dataset-settings.ts";
import type { FileColumn, FileSchema } from "../files/file-format.ts";
import { checkFieldCount, placeIn, type TextFile } from "../text/text-file.ts";
import { dateKindReader, TypeTally, type ValueKind, wholeNumberKind } from "../text/type-tally.ts";
import type { CsvFile } from "./csv-files.ts";
import { headerColumns, positionalName } from "./header-columns.ts";
import { splitRows } from "./split-rows.ts";
import { widthFault } from "./width-fault.ts";

const NUMBER =
  /^[+-]?(?:\d+\.?\d*|\.\d+)(?:e[+-]?\d{1,2})?$|^[+-]?\d(?:\.\d+)?e[+-]?[012]\d\d$|^(?:NaN|[+-]?Inf(?:inity)?)$/i;
/** Postal codes and the like keep their zeros, and telephone numbers their plus. */
const CODE = /^0\d+$|^\+\d{7,}$/;
const PLACEHOLDER = /^(?:-+|\?|#?n\/?a|none|nil|\\n)$/i;
const GROUPED = {
  ".": new RegExp(`^${groupedNumberPattern(".")}$`),
  ",": new RegExp(`^${groupedNumberPattern(",")}$`),
};

export async function inferSchema({ layout, body }: CsvFile, file: TextFile, sampleRows: number): Promise<FileSchema> {
  const { settings } = file.source;
  const header = layout.header && headerColumns(layout.header, file);
  const kindOf = kindReader(settings);
  const tallies = Array.from({ length: layout.width }, () => new TypeTally());
  // In a file with semicolons, `1.234` may well be a thousand and more.
  const doubtsDots = layout.dialect.delimiter === ";" && settings.decimal_separator === undefined;
  const dotted = new Map<number, string | undefined>();
  let rows = 0;
  sampling: for await (const { bytes, firstLine } of body) {
    for (const row of splitRows(bytes.toString(), firstLine, layout.dialect)) {
      if ("fault" in row || widthFault(row.fields, layout, settings)) continue;
      for (const [at, field] of row.fields.slice(0, header?.length).entries()) {
        tallies[at] ??= new TypeTally();
        for (const written of typeof field === "string" ? [field] : (field ?? [])) {
          const value = written.trim();
          if (value === "" || value === settings.null_value || /^null$/i.test(value)) continue;
          tallies[at].observe(kindOf(value), value, row.line);
          if (!doubtsDots || !value.includes(".")) continue;
          if (!/^-?[1-9]\d{0,2}\.\d{3}$/.test(value)) dotted.set(at, undefined);
          else if (!dotted.has(at)) dotted.set(at, `${shown(value)} in ${placeIn(file.object, row.line)}`);
        }
      }
      if (++rows >= sampleRows) break sampling;
    }
  }
  checkFieldCount(file, tallies.length);

  const columns = tallies.map((tally, at): FileColumn => {
    const { name, type } = header?.[at] ?? { name: positionalName(at, file), type: undefined };
    const column = type ? { name, type } : tally.column(name, file);
    const example = !type && column.type === "double" && dotted.get(at);
    if (!example) return column;
    const advice =
      "The dot is read as a decimal point. Set [decimal_separator] to [.], or to [,] if it groups thousands.";
    return { ...column, warning: `Column [${name}] holds ${example}. ${advice}` };
  });
  // A separator at the end of every line makes no column.
  const kept = columns.filter((_, at) => !(header?.[at]?.unnamed && tallies[at]?.empty));
  return { columns: kept, warnings: layout.warnings };
}

function kindReader({
  datetime_format: format,
  decimal_separator: separator,
}: DatasetSettings): (value: string) => ValueKind {
  const dateKind = dateKindReader(format);
  return (value) => {
    if (CODE.test(value)) return "code";
    let number = value;
    if (separator !== undefined && /\d/.test(value)) {
      number = GROUPED[separator].test(value)
        ? value.replaceAll(separator === "." ? "," : ".", "").replace(",", ".")
        : "";
    }
    if (NUMBER.test(number)) {
      if (/^0\d/.test(number)) return "code";
      return /^[+-]?\d+$/.test(number) ? wholeNumberKind(number) : "double";
    }
    if (/^(?:true|false)$/i.test(value)) return "boolean";
    if (PLACEHOLDER.test(value)) return "placeholder";
    if (/\d/.test(value) && (GROUPED[","].test(value) || GROUPED["."].test(value))) return "separated_number";
    return dateKind(value);
  };
}

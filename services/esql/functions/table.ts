import { distribution } from "./aggregates/distribution.ts";
import { picks } from "./aggregates/picks.ts";
import { sparklineFunctions } from "./aggregates/sparkline.ts";
import { totals } from "./aggregates/totals.ts";
import { arithmeticOperators } from "./arithmetic.ts";
import { comparisonOperators } from "./comparison.ts";
import { conditionalFunctions } from "./conditional.ts";
import { conversionFunctions } from "./conversion.ts";
import { dateFunctions } from "./date/index.ts";
import type { FunctionDefinition } from "./definition.ts";
import { fullTextFunctions } from "./full-text.ts";
import { hashFunctions } from "./hash.ts";
import { ipFunctions } from "./ip.ts";
import { logicalOperators } from "./logic.ts";
import { mathFunctions } from "./math.ts";
import { multiValueFunctions } from "./multi-value.ts";
import { patternOperators } from "./pattern-operators.ts";
import { stringFunctions } from "./string.ts";
import { vectorFunctions } from "./vector.ts";

/** Every function and operator. The analyzer, the reference page and the tests of its examples all read this. */
export const FUNCTIONS: readonly FunctionDefinition[] = [
  ...arithmeticOperators,
  ...comparisonOperators,
  ...logicalOperators,
  ...patternOperators,
  ...stringFunctions,
  ...hashFunctions,
  ...fullTextFunctions,
  ...conditionalFunctions,
  ...conversionFunctions,
  ...mathFunctions,
  ...dateFunctions,
  ...multiValueFunctions,
  ...ipFunctions,
  ...vectorFunctions,
  ...totals,
  ...distribution,
  ...picks,
  ...sparklineFunctions,
];

export const FUNCTIONS_BY_NAME: ReadonlyMap<string, FunctionDefinition> = new Map(
  FUNCTIONS.flatMap((definition) => [definition.name, ...(definition.aliases ?? [])].map((name) => [name, definition])),
);

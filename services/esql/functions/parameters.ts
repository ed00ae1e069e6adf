import type { Argument, FunctionDefinition, Parameter } from "./definition.ts";

export interface Arity {
  readonly least: number;
  readonly most: number;
}

export function arityOf({ parameters }: FunctionDefinition): Arity {
  return {
    least: parameters.filter((parameter) => !parameter.optional).length,
    most: parameters.some((parameter) => parameter.repeats) ? Number.POSITIVE_INFINITY : parameters.length,
  };
}

/** One parameter for each argument of a call whose number of arguments is right. */
export function parametersOf(definition: FunctionDefinition, args: readonly Argument[]): readonly Parameter[] {
  if (definition.parametersFor) return definition.parametersFor(args);
  let spare = args.length - arityOf(definition).least;
  const given = definition.parameters.filter((parameter) => !parameter.optional || spare-- > 0);
  const repeated = given.findIndex((parameter) => parameter.repeats);
  const parameter = given[repeated];
  return parameter ? given.toSpliced(repeated, 0, ...Array(args.length - given.length).fill(parameter)) : given;
}

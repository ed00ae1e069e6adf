import { z } from "zod";
import { SluiceError } from "../connectors/contract/errors.ts";

export const textField = z.string({ error: ({ input }) => (input === undefined ? "is required" : "must be a string") });

export const objectField = z.custom<Readonly<Record<string, unknown>>>(
  (value) => typeof value === "object" && value !== null && !Array.isArray(value),
  "must be an object",
);

/** An object with these fields and no others. */
export function fields<Shape extends z.ZodRawShape>(shape: Shape): z.ZodObject<Shape, z.core.$strict> {
  const known = Object.keys(shape).join(", ");
  return z.strictObject(shape, {
    error: (issue) =>
      issue.code === "unrecognized_keys"
        ? `unknown field [${issue.keys.join("], [")}]; the fields are [${known}]`
        : "must be an object",
  });
}

/** Checks a request's body, naming every fault and none of the values. `subject` is such as `dataset`. */
export function checkBody<Schema extends z.ZodType>(schema: Schema, body: unknown, subject: string): z.output<Schema> {
  const { data, error } = schema.safeParse(body ?? {});
  if (!error) return data;
  const problems = error.issues.map(({ path, message }) => `[${path.join(".") || subject}] ${message}`);
  throw new SluiceError("x_content_parse_exception", problems.join("; "));
}

// The contract that this client was written against.

import { FIELDS, OPERATIONS } from "./generated/contract.js";
import { isObject, type JsonObject } from "./json.js";

export type OperationName = keyof typeof OPERATIONS;

export const NAMES = Object.keys(OPERATIONS) as OperationName[];

const FITS: Record<string, (value: unknown) => boolean> = {
  string: (value) => typeof value === "string",
  boolean: (value) => typeof value === "boolean",
  number: (value) => typeof value === "number",
  integer: Number.isInteger,
  object: isObject,
};

/** In the form that `get_contract` compares with its own. */
export function shapesOf(names: OperationName[]): JsonObject {
  const shape = (model: string) => Object.fromEntries(unfolded(model, ""));
  return Object.fromEntries(
    names.map((name) => [name, { input: shape(name), output: shape(OPERATIONS[name].gives) }]),
  );
}

export function missingResults(name: OperationName, reply: JsonObject): string[] {
  return fieldsOf(OPERATIONS[name].gives).flatMap(({ field }) => (field in reply ? [] : [field]));
}

/** What the server would refuse at a glance. Plain JavaScript has no compiler to say so. */
export function mistakesIn(name: OperationName, given: JsonObject): string[] {
  const fields = fieldsOf(name);
  const unknown = Object.keys(given).filter((key) => !fields.some(({ field }) => field === key));
  const mistakes = unknown.map((key) => `Unknown argument '${key}'.`);
  for (const { field, kind } of fields) {
    const value = given[field] ?? null;
    if (value === null && kind.endsWith("!")) mistakes.push(`'${field}' is missing.`);
    if (value !== null && !fits(value, kind)) {
      mistakes.push(`'${field}' must be ${kind.replace("!", "")}.`);
    }
  }
  return mistakes;
}

function fits(value: unknown, kind: string): boolean {
  if (kind.includes("[]")) {
    return Array.isArray(value) && value.every((item) => fits(item, kind.replace("[]", "")));
  }
  const [type = "", choices] = kind.replace("!", "").split(":");
  return choices ? choices.split("|").includes(String(value)) : (FITS[type]?.(value) ?? true);
}

function fieldsOf(model: string): { field: string; kind: string; nested: string | undefined }[] {
  return Object.entries(FIELDS[model] ?? {}).map(([field, text]) => {
    const [kind = "", nested] = text.split("@");
    return { field, kind, nested };
  });
}

function* unfolded(model: string, prefix: string): Generator<[string, string]> {
  for (const { field, kind, nested } of fieldsOf(model)) {
    yield [prefix + field, kind];
    if (nested) yield* unfolded(nested, `${prefix}${field}.`);
  }
}

// Replacing secrets with a label, by the server's own patterns.

import { PATTERNS, SECRET_KEY } from "./generated/secrets.js";
import { isObject } from "./json.js";

export function maskText(text: string): string {
  const secrets = Object.entries(PATTERNS).flatMap(([label, pattern]) =>
    Array.from(text.matchAll(pattern), ({ indices }) => {
      const [start, end] = indices!.groups?.secret ?? indices![0]!;
      return { start, end, label };
    }),
  );
  let masked = "";
  let position = 0;
  for (const { start, end, label } of secrets.sort((one, other) => one.start - other.start)) {
    if (start >= position) masked += `${text.slice(position, start)}[masked ${label}]`;
    position = Math.max(position, end);
  }
  return masked + text.slice(position);
}

/** Masks every string inside a JSON value. */
export function mask(value: unknown): unknown {
  if (typeof value === "string") return maskText(value);
  if (Array.isArray(value)) return value.map(mask);
  if (!isObject(value)) return value;
  return Object.fromEntries(
    Object.entries(value).map(([key, item]) => [maskText(key), maskEntry(key, item)]),
  );
}

function maskEntry(key: string, item: unknown): unknown {
  if (typeof item !== "string" || !SECRET_KEY.test(key)) return mask(item);
  return maskText(`secret=${item}`).replace(/^secret=/, "");
}

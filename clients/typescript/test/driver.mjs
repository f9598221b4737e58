// Lets tests/client/test_clients.py make calls: a line of JSON in, a line of JSON out.

import { createInterface } from "node:readline";

import { BrainError, connect } from "openbrain-client";

import { mask } from "./node_modules/openbrain-client/dist/masking.js";
import { NAMES, shapesOf } from "./node_modules/openbrain-client/dist/shapes.js";

let brain;
const extras = {
  connect: ({ url, token, ...options }) => void (brain = connect(url, token, options)),
  together: ({ calls }) => Promise.all(calls.map(([name, given]) => call(name, given))),
  mask: ({ value }) => mask(value),
  shapes: () => shapesOf(NAMES),
};

function call(name, given) {
  const method = name.replace(/_(.)/g, (_, letter) => letter.toUpperCase());
  return (extras[name] ?? brain[method])(given);
}

for await (const line of createInterface({ input: process.stdin })) {
  try {
    console.log(JSON.stringify((await call(...JSON.parse(line))) ?? null));
  } catch (error) {
    if (!(error instanceof BrainError)) throw error;
    console.log(JSON.stringify({ error: { code: error.code, message: error.message } }));
  }
}

export { connect } from "./brain.js";
export type { Brain, Options } from "./brain.js";
export { BrainError } from "./errors.js";
export type * from "./generated/types.js";
export type * from "./replies.js";

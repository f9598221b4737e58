import { TRY_LATER_CODES } from "./generated/contract.js";
import type { ErrorCode } from "./generated/types.js";

/** Its message names the cause and the next step. */
export class BrainError extends Error {
  override readonly name = "BrainError";
  readonly code: ErrorCode;
  /** The pause that the server asked for, if it did. */
  readonly retryAfterSeconds: number | undefined;

  constructor(
    code: ErrorCode,
    message: string,
    more: { cause?: unknown; retryAfterSeconds?: number } = {},
  ) {
    super(message, more);
    this.code = code;
    this.retryAfterSeconds = more.retryAfterSeconds;
  }
}

export function hasCode(error: unknown, ...codes: ErrorCode[]): error is BrainError {
  return error instanceof BrainError && codes.includes(error.code);
}

/** Whether the same call may well succeed later. */
export function isTemporary(error: unknown): error is BrainError {
  return error instanceof BrainError && TRY_LATER_CODES.includes(error.code);
}

/** A foreign error, short enough to quote. `fetch` hides the reason in its cause. */
export function reasonOf(error: unknown): string {
  if (!(error instanceof Error)) return String(error);
  if (error.cause) return reasonOf(error.cause);
  if (error instanceof AggregateError) return reasonOf(error.errors[0]);
  return error.message.replace(/\.?(\n.*)?$/s, "") || error.name;
}

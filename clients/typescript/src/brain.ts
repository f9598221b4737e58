// The operations as typed methods.

import { BrainError } from "./errors.js";
import { HEADERS, OPERATIONS } from "./generated/contract.js";
import type { Methods } from "./generated/types.js";
import { findHome } from "./home.js";
import { maskText } from "./masking.js";
import { Remote } from "./remote.js";
import type { Flushed } from "./replies.js";
import { NAMES } from "./shapes.js";
import { Spool } from "./spool.js";
import { type HeaderValues, Transport } from "./transport.js";

const ANSWER_SECONDS = 55;
const LONGEST_TIMEOUT_SECONDS = 300; // Node's own limit on waiting for a reply.

export interface Options {
  /** The project that calls belong to. Without one, searches cover all of them. */
  project?: string;
  /** The conversation that they belong to. */
  session?: string;
  /** The assistant that makes them, if it is not a person. */
  agent?: string;
  /** Recorded with each write, unless the token names a source. */
  source?: string;
  /** For an admin: the namespace to act in. */
  namespace?: string;
  /** The folder that holds the spool, if not that of the `brain` command. */
  home?: string;
  /** How long to wait for an answer. */
  timeoutSeconds?: number;
}

export interface Brain extends Methods {
  /** Send all that waits in the spool, as far as the server takes it. */
  flush(options?: { retryRefused?: boolean }): Promise<Flushed>;
  /** What this client expects and the server lacks. Empty if they fit. */
  differences(): Promise<string[]>;
}

/** Nothing is sent before the first call, and there is nothing to close. */
export function connect(
  url: string | undefined,
  token: string | undefined,
  options: Options = {},
): Brain {
  if (!url || !isServerUrl(url) || !token || !/^[!-~]+$/.test(token.trim())) {
    const message = "A server needs a URL such as https://brain.example, and its token.";
    throw new BrainError("settings", `${message} Check both.`);
  }
  const { timeoutSeconds = ANSWER_SECONDS } = options;
  if (!(timeoutSeconds > 0 && timeoutSeconds <= LONGEST_TIMEOUT_SECONDS)) {
    const advice = `Give a number above 0, up to ${LONGEST_TIMEOUT_SECONDS}.`;
    throw new BrainError("settings", `timeoutSeconds cannot be ${timeoutSeconds}. ${advice}`);
  }
  const remote = new Remote(
    new Transport(url, token, timeoutSeconds),
    new Spool(findHome(options.home), url, token),
    callerHeaders({ ...options, source: options.source ?? "typescript" }),
  );
  const methods = NAMES.map((name) => [
    OPERATIONS[name].method,
    (given?: unknown) => remote.run(name, given),
  ]);
  return {
    ...(Object.fromEntries(methods) as Methods),
    flush: ({ retryRefused = false } = {}) => remote.flush(retryRefused),
    differences: () => remote.differences(NAMES),
  };
}

/** With a wrong one, every write would wait in the spool for ever. */
function isServerUrl(url: string): boolean {
  return /^https?:\/\/[^\s@?#]+$/.test(url) && URL.canParse(url);
}

function callerHeaders(options: Options): HeaderValues {
  const headers: HeaderValues = {};
  for (const name of ["project", "session", "agent", "source", "namespace"] as const) {
    const value = options[name];
    // Masked, as they are spooled too. A Buffer mends half a surrogate, which cannot be encoded.
    if (value) headers[HEADERS[name]] = encodeURIComponent(Buffer.from(maskText(value)).toString());
  }
  return headers;
}

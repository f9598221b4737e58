// One request to a server, and its reply or error.

import { BrainError, reasonOf } from "./errors.js";
import { API, AWAY_STATUSES, ERROR_CODES, HASH, HEADERS, VERSION } from "./generated/contract.js";
import type { ErrorCode } from "./generated/types.js";
import { isObject, type JsonObject, objectIn } from "./json.js";
import type { Reply } from "./replies.js";

export type HeaderValues = Record<string, string>;

export class Transport {
  readonly url: string;
  readonly #headers: HeaderValues;
  readonly #timeoutSeconds: number;

  constructor(url: string, token: string, timeoutSeconds: number) {
    this.url = url.replace(/(\/mcp)?\/*$/, "");
    this.#timeoutSeconds = timeoutSeconds;
    this.#headers = {
      authorization: `Bearer ${token.trim()}`,
      "content-type": "application/json",
      [HEADERS.contract]: `${VERSION};hash=${HASH}`,
    };
  }

  async post(name: string, body: unknown, headers: HeaderValues = {}): Promise<Reply & JsonObject> {
    let response: Response;
    let answer: JsonObject | undefined;
    try {
      response = await fetch(`${this.url}${API}/${encodeURIComponent(name)}`, {
        method: "POST",
        headers: { ...headers, ...this.#headers },
        body: JSON.stringify(body),
        redirect: "manual", // Following one would turn the POST into a GET.
        signal: AbortSignal.timeout(Math.ceil(this.#timeoutSeconds * 1000)),
      });
      answer = objectIn(await response.text());
    } catch (cause) {
      const what = `${this.url} does not answer: ${reasonOf(cause)}.`;
      throw new BrainError("away", `${what} Check that the server is running.`, { cause });
    }
    if (!response.ok) throw this.#refusal(response, answer?.error);
    // A captive portal says 200 too, and a write must not count as delivered to that.
    if (!Array.isArray(answer?.notices)) {
      const message = `${this.url} does not answer as Open Brain does. Check the URL.`;
      throw new BrainError("away", message);
    }
    return answer as Reply & JsonObject;
  }

  #refusal({ status, headers }: Response, given: unknown): BrainError {
    if (!isObject(given) || typeof given.code !== "string" || typeof given.message !== "string") {
      const what = `${this.url} answered with status ${status}.`; // A proxy, or something else.
      return new BrainError("away", `${what} Check the URL and the server.`);
    }
    // What one write causes by itself would come back each time, and block the spool.
    const isAway = AWAY_STATUSES.includes(status) && given.code !== "vault";
    const code = ERROR_CODES.includes(given.code) ? (given.code as ErrorCode) : "error";
    const retryAfterSeconds = Number(headers.get("retry-after")) || undefined;
    return new BrainError(isAway ? "away" : code, given.message, { retryAfterSeconds });
  }
}

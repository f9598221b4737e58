// A server, as a place to run operations. A write that it cannot take waits in the spool.

import { randomUUID } from "node:crypto";

import { BrainError, hasCode, isTemporary, reasonOf } from "./errors.js";
import { HEADERS, LARGEST_BODY, OPERATIONS } from "./generated/contract.js";
import { type JsonObject, objectIn } from "./json.js";
import { mask } from "./masking.js";
import { Replayer } from "./replay.js";
import type { Flushed, Reply, Spooled } from "./replies.js";
import { missingResults, mistakesIn, NAMES, type OperationName, shapesOf } from "./shapes.js";
import type { Spool } from "./spool.js";
import type { HeaderValues, Transport } from "./transport.js";

const REPLAY_SECONDS = 2;
const DIFFERENCES_SHOWN = 5;
const SIGN_OF_MISMATCH = /Unknown argument|is missing|no operation/;

export class Remote {
  readonly #transport: Transport;
  readonly #spool: Spool;
  readonly #replayer: Replayer;
  readonly #caller: HeaderValues;
  /** They wait for the next reply, so that a call that fails loses none. */
  readonly #notices: string[] = [];

  constructor(transport: Transport, spool: Spool, caller: HeaderValues) {
    this.#transport = transport;
    this.#spool = spool;
    this.#caller = caller;
    this.#replayer = new Replayer(spool, transport, (notice) => this.#notices.push(notice));
  }

  async run(name: OperationName, given: unknown = {}): Promise<Reply> {
    const { kind } = OPERATIONS[name];
    const body = asJson(name, given);
    const askedAt = new Date();
    const headers = { ...this.#caller };
    if (kind === "can wait") headers[HEADERS.request] = randomUUID();
    let reply: Reply & JsonObject;
    let waiting: number;
    try {
      waiting = await this.#catchUp(kind !== "read");
      reply = await this.#transport.post(name, body, headers);
    } catch (error) {
      if (kind !== "can wait" || !isTemporary(error)) throw await this.#explained(name, error);
      // It keeps its key, as the server may have carried it out and failed to say so.
      headers[HEADERS.askedAt] = encodeURIComponent(askedAt.toISOString());
      return this.#putBy(name, body, headers, error);
    }
    // No error: the call was carried out, and a caller who heard otherwise might repeat it.
    const missing = missingResults(name, reply).join(", ");
    if (missing) reply.notices.push(`The server's ${name} has no result ${missing}. Upgrade it.`);
    if (waiting) reply.notices.push(`The spool still holds ${count(waiting, "write")}.`);
    reply.notices.push(...this.#notices.splice(0), ...(name === "status" ? this.#stranded() : []));
    return reply;
  }

  async flush(retryRefused: boolean): Promise<Flushed> {
    if (retryRefused) this.#spool.retryRefused();
    const { sent, waiting, failure } = await this.#replayer.run(Infinity);
    const notices = [...this.#notices.splice(0), ...(failure ? [failure.message] : [])];
    return { sent, waiting, refused: this.#spool.refused().length, notices };
  }

  async differences(names: OperationName[]): Promise<string[]> {
    const reply = await this.#transport.post("get_contract", { shapes: shapesOf(names) });
    return reply.differences as string[];
  }

  /** Returns how many still wait. A new write may not overtake those; a read may. */
  async #catchUp(mustBeEmpty: boolean): Promise<number> {
    const { sent, waiting, failure } = await this.#replayer.run(REPLAY_SECONDS);
    if (sent) this.#notices.push(`Sent ${count(sent, "write")} from the spool.`);
    if (!mustBeEmpty || (!failure && !waiting)) return waiting;
    const blocked = `${count(waiting, "earlier write")} must go first. Try again.`;
    throw failure ?? new BrainError("away", blocked);
  }

  #putBy(name: OperationName, body: JsonObject, headers: HeaderValues, away: BrainError): Spooled {
    const mistakes = mistakesIn(name, body).join(" "); // A mistake must not wait in the spool.
    if (mistakes) throw new BrainError("invalid_input", `${name}: ${mistakes} Correct the call.`);
    try {
      this.#spool.put({ operation: name, arguments: mask(body), headers });
    } catch (cause) {
      const message = `${away.message} Nor can it be spooled: ${reasonOf(cause)}.`;
      throw new BrainError("store", `${message} Nothing was saved.`, { cause });
    }
    const notice = `Spooled on this machine, to be sent by a later call. ${away.message}`;
    const notices = [notice, ...this.#notices.splice(0)];
    return { notices, spooled: true, id: null, duplicate: false };
  }

  /** The same error, unless the contracts differ: then one that says how. */
  async #explained(name: OperationName, error: unknown): Promise<unknown> {
    if (!hasCode(error, "incompatible", "invalid_input", "not_found")) return error;
    const isOtherVersion = error.code === "incompatible";
    if (!isOtherVersion && !SIGN_OF_MISMATCH.test(error.message)) return error;
    const found = await this.differences(isOtherVersion ? NAMES : [name]).catch(() => []);
    if (!found.length) return error;
    const shown = found.slice(0, DIFFERENCES_SHOWN).join(" ");
    const message = `This program and ${this.#transport.url} differ. ${shown}`;
    return new BrainError("incompatible", `${message} Upgrade the older one.`, { cause: error });
  }

  #stranded(): string[] {
    try {
      const total = this.#spool.refused().length + this.#spool.ofOtherTokens().length;
      if (!total) return [];
      return [`${count(total, "spooled write")} will not be sent; see \`brain spool\`.`];
    } catch (error) {
      return [(error as BrainError).message];
    }
  }
}

/** A copy, so that what the caller changes meanwhile is not what gets sent. */
function asJson(name: OperationName, given: unknown): JsonObject {
  let text: string;
  try {
    text = JSON.stringify(given) ?? "";
  } catch (cause) {
    const message = `${name}: the arguments are not JSON (${reasonOf(cause)}). Pass plain values.`;
    throw new BrainError("invalid_input", message, { cause });
  }
  if (Buffer.byteLength(text) > LARGEST_BODY) {
    const message = "That is more than the 1 MiB that a server takes at once. Split it.";
    throw new BrainError("invalid_input", message);
  }
  const body = objectIn(text);
  if (body) return body;
  throw new BrainError("invalid_input", `${name} takes one object. Pass its arguments by name.`);
}

function count(number: number, noun: string): string {
  return `${number.toLocaleString("en")} ${noun}${number === 1 ? "" : "s"}`;
}

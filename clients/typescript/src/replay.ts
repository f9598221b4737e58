// Sending the spool: in order, and each write once.

import { BrainError, hasCode, isTemporary } from "./errors.js";
import { HEADERS } from "./generated/contract.js";
import { isObject, type JsonObject } from "./json.js";
import type { Spool } from "./spool.js";
import type { HeaderValues, Transport } from "./transport.js";

export interface Round {
  sent: number;
  waiting: number;
  /** Why it stopped early, unless its time ran out. */
  failure?: BrainError;
}

export class Replayer {
  readonly #spool: Spool;
  readonly #transport: Transport;
  readonly #notify: (notice: string) => void;
  #lastRound: Promise<unknown> = Promise.resolve();

  constructor(spool: Spool, transport: Transport, notify: (notice: string) => void) {
    this.#spool = spool;
    this.#transport = transport;
    this.#notify = notify;
  }

  /** One round at a time, however many calls are under way. */
  run(seconds: number): Promise<Round> {
    const deadline = performance.now() + seconds * 1000;
    const round = this.#lastRound.then(() => this.#round(deadline));
    this.#lastRound = round.catch(() => {}); // Its own caller hears of the failure.
    return round;
  }

  async #round(deadline: number): Promise<Round> {
    const round: Round = { sent: 0, waiting: 0 };
    try {
      const files = this.#spool.waiting();
      round.waiting = files.length;
      for (const file of files) {
        if (performance.now() > deadline) break;
        if (await this.#send(file)) round.sent++;
        round.waiting--;
      }
      if (files.length) round.waiting = this.#spool.waiting().length; // Others may have added.
    } catch (error) {
      if (!(error instanceof BrainError)) throw error;
      round.failure = error;
    }
    return round;
  }

  async #send(file: string): Promise<boolean> {
    const entry = this.#spool.read(file);
    if (entry === "taken") return false;
    if (entry === "damaged") return this.#setAside(file, `${file} is damaged.`);
    try {
      await this.#transport.post(String(entry.operation), entry.arguments, headersOf(entry));
    } catch (error) {
      if (!(error instanceof BrainError)) throw error;
      const { code, message } = error;
      // None of these is the write's own fault, and each would refuse all the others too.
      if (isTemporary(error) || hasCode(error, "not_signed_in", "incompatible")) throw error;
      if (code !== "already_done") {
        return this.#setAside(file, `A spooled ${entry.operation} was refused. ${message}`);
      }
    }
    this.#spool.finish(file);
    return true;
  }

  #setAside(file: string, reason: string): false {
    this.#spool.refuse(file);
    this.#notify(`${reason} It is kept for \`brain spool --retry\`.`);
    return false;
  }
}

/** What a hook spools has no headers, but may name a namespace. */
function headersOf({ headers, namespace }: JsonObject): HeaderValues {
  if (isObject(headers)) return headers as HeaderValues;
  return namespace ? { [HEADERS.namespace]: encodeURIComponent(String(namespace)) } : {};
}

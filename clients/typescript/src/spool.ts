// Writes that wait on disk, a file each. The folders and files are those of the Python client, so
// either one sends what the other left, and `brain spool` and purge reach both.

import { randomBytes } from "node:crypto";
import * as fs from "node:fs";
import { basename, dirname, join } from "node:path";
import { gzipSync } from "node:zlib";

import { BrainError, reasonOf } from "./errors.js";
import { type JsonObject, objectIn } from "./json.js";

const WAITING = ".json";
const REFUSED = ".refused";

export class Spool {
  readonly folder: string;
  readonly #server: string;

  /** Each server and token has its own, so that nothing ends up in another's namespace. */
  constructor(home: string, url: string, token: string) {
    this.#server = `server-${mark(url.replace(/\/+$/, ""))}-`;
    this.folder = join(home, "spool", this.#server + mark(token));
  }

  /** All at once, durably, and for its owner's eyes only. */
  put(entry: JsonObject): void {
    const draft = join(this.folder, `.${randomBytes(6).toString("hex")}.tmp`);
    fs.mkdirSync(this.folder, { recursive: true, mode: 0o700 });
    try {
      fs.writeFileSync(draft, JSON.stringify(entry), { mode: 0o600, flag: "wx" });
      flushToDisk(draft, "r+");
      fs.renameSync(draft, join(this.folder, this.#nextName()));
    } finally {
      fs.rmSync(draft, { force: true });
    }
    if (process.platform !== "win32") flushToDisk(this.folder, "r");
  }

  /** Oldest first. */
  waiting(): string[] {
    return listed(this.folder, WAITING);
  }

  refused(): string[] {
    return listed(this.folder, REFUSED);
  }

  /** What waits for the same server under another credential. */
  ofOtherTokens(): string[] {
    return listed(dirname(this.folder), "")
      .filter((each) => basename(each).startsWith(this.#server) && each !== this.folder)
      .flatMap((each) => listed(each, WAITING));
  }

  /** "taken" if another process has sent it meanwhile. */
  read(file: string): JsonObject | "taken" | "damaged" {
    const text = unlessGone(() => fs.readFileSync(file, "utf8"));
    return text === undefined ? "taken" : (objectIn(text) ?? "damaged");
  }

  finish(file: string): void {
    unlessGone(() => fs.unlinkSync(file));
  }

  /** Keeps it, but out of the way of the others. */
  refuse(file: string): void {
    unlessGone(() => fs.renameSync(file, file + REFUSED));
  }

  retryRefused(): void {
    for (const file of this.refused()) {
      unlessGone(() => fs.renameSync(file, file.slice(0, -REFUSED.length)));
    }
  }

  /** It sorts last, even within one millisecond or after the clock was set back. */
  #nextName(): string {
    const newest = BigInt(/^\d+/.exec(basename(this.waiting().at(-1) ?? ""))?.[0] ?? 0);
    const now = BigInt(Date.now()) * 1_000_000n;
    const nanoseconds = String(now > newest ? now : newest + 1n).padStart(20, "0");
    return `${nanoseconds}-${randomBytes(4).toString("hex")}${WAITING}`;
  }
}

/** The CRC-32, from a gzip trailer: `zlib.crc32` needs Node 20.15. */
function mark(text: string): string {
  const zipped = gzipSync(text.trim());
  return zipped.readUInt32LE(zipped.length - 8).toString(16).padStart(8, "0");
}

function listed(folder: string, suffix: string): string[] {
  const names = unlessGone(() => fs.readdirSync(folder)) ?? [];
  return names.filter((name) => name.endsWith(suffix)).sort().map((name) => join(folder, name));
}

function flushToDisk(path: string, flags: string): void {
  const descriptor = fs.openSync(path, flags);
  try {
    fs.fsyncSync(descriptor);
  } finally {
    fs.closeSync(descriptor);
  }
}

function unlessGone<Result>(action: () => Result): Result | undefined {
  try {
    return action();
  } catch (cause) {
    if (["ENOENT", "ENOTDIR"].includes((cause as NodeJS.ErrnoException).code ?? "")) return;
    const message = `The spool cannot be used: ${reasonOf(cause)}. Check its permissions.`;
    throw new BrainError("store", message, { cause });
  }
}

import { homedir } from "node:os";
import { join, resolve } from "node:path";

/** The same folder that the `brain` command uses. */
export function findHome(given?: string): string {
  const chosen = given || process.env.OPENBRAIN_HOME;
  if (!chosen) return join(dataFolder(), "openbrain");
  return resolve(chosen.replace(/^~(?=$|[/\\])/, () => homedir()));
}

function dataFolder(): string {
  switch (process.platform) {
    case "win32":
      return process.env.LOCALAPPDATA || join(homedir(), "AppData", "Local");
    case "darwin":
      return join(homedir(), "Library", "Application Support");
    default:
      return process.env.XDG_DATA_HOME || join(homedir(), ".local", "share");
  }
}

// Finds the server's program.

import { accessSync, constants, statSync } from "node:fs";
import { homedir } from "node:os";
import * as path from "node:path";

export interface Places {
  setting: string;
  workspace: string | undefined;
  extension: string;
  searchPath: string;
}

const suffix = process.platform === "win32" ? ".exe" : "";

/** A setting that names no program is an error: another server would hide the mistake. */
export function locateServer({ setting, workspace, extension, searchPath }: Places): string {
  const onPath = (name: string) =>
    searchPath
      .split(path.delimiter)
      .filter((folder) => path.isAbsolute(folder))
      .map((folder) => path.join(folder, name.endsWith(suffix) ? name : name + suffix));

  if (setting === "") {
    const found = [path.join(extension, "server", `pathlens${suffix}`), ...onPath("pathlens")].find(isProgram);
    if (found === undefined) throw new Error("The pathlens program was not found on PATH.");
    return found;
  }
  const expanded = setting.replace(/^~(?=[/\\])/, () => homedir()).replace("${workspaceFolder}", () => workspace ?? "");
  const isBareName = path.basename(expanded) === expanded;
  const found = (isBareName ? onPath(expanded) : [path.resolve(workspace ?? homedir(), expanded)]).find(isProgram);
  if (found === undefined) throw new Error(`The setting pathlens.server.path names no program: ${setting}.`);
  return found;
}

function isProgram(file: string): boolean {
  try {
    accessSync(file, constants.X_OK);
    return statSync(file).isFile();
  } catch {
    return false;
  }
}

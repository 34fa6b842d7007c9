import * as vscode from "vscode";

const serverOptions = [
  "baseline",
  "burstPause",
  "maxPaths",
  "loopBound",
  "inputSize",
  "effort",
  "timeout",
  "jobs",
  "include",
  "define",
  "compileCommands",
  "target",
  "sysroot",
  "compiler",
  "configuration",
  "store",
  "solver",
  "syntaxErrors",
];

const otherCheckers = ["llvm-vs-code-extensions.vscode-clangd", "ms-vscode.cpptools"];

export function settings(): vscode.WorkspaceConfiguration {
  return vscode.workspace.getConfiguration("pathlens");
}

/** Only what the user has set, since each option outranks `pathlens.toml`. */
export function optionsForServer(): Record<string, unknown> {
  const isSet = (value: unknown) => value != null && value !== "" && !(Array.isArray(value) && value.length === 0);
  const entries = serverOptions.map((name) => [name, settings().get(name)] as const);
  const defaults = otherCheckers.some((id) => vscode.extensions.getExtension(id)) ? { syntaxErrors: false } : {};
  return { ...defaults, ...Object.fromEntries(entries.filter(([, value]) => isSet(value))) };
}

export function affectsServerOptions(event: vscode.ConfigurationChangeEvent): boolean {
  return serverOptions.some((name) => event.affectsConfiguration(`pathlens.${name}`));
}

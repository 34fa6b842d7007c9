// Ticks each step of the walkthrough when it has been done.

import * as vscode from "vscode";

import type { Results } from "./results";
import type { Server } from "./server";

export function followWalkthrough(server: Server, results: Results, extension: string): vscode.Disposable {
  const saved = new Set<string>();
  const ticked = new Set<string>();

  function tick(step: string): void {
    if (ticked.has(step)) return;
    ticked.add(step);
    void vscode.commands.executeCommand("setContext", `pathlens.done.${step}`, true);
    // The editor misses a context that was set before it loaded the walkthrough. This counts then too, though it fails.
    vscode.commands
      .executeCommand("welcome.markStepComplete", `${extension}#start#${step}`)
      .then(undefined, () => undefined);
  }

  return vscode.Disposable.from(
    server.onState(() => {
      if (server.state === "running") tick("install");
    }),
    vscode.workspace.onDidSaveTextDocument(({ uri }) => saved.add(uri.toString())),
    results.onChange(() => {
      if ([...saved].some((uri) => results.functions(uri)?.some(({ verdictKind }) => verdictKind))) tick("save");
    }),
    server.onChosen(({ id }) => {
      if (id) tick("follow");
    }),
    server.onTest(() => {
      tick("test");
    }),
  );
}

// Sets the contexts that tick the walkthrough's steps.

import * as vscode from "vscode";

import type { Results } from "./results";
import type { Server } from "./server";

export function followWalkthrough(server: Server, results: Results): vscode.Disposable {
  const saved = new Set<string>();
  const tick = (context: string) => vscode.commands.executeCommand("setContext", context, true);
  return vscode.Disposable.from(
    vscode.workspace.onDidSaveTextDocument(({ uri }) => saved.add(uri.toString())),
    results.onChange(() => {
      const isCompared = (uri: string) => results.functions(uri)?.some(({ verdictKind }) => verdictKind);
      if ([...saved].some(isCompared)) void tick("pathlens.hasCompared");
    }),
    server.onTest(() => tick("pathlens.hasWrittenTest")),
  );
}

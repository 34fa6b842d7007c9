// Puts the parts together. All analysis is the server's: the extension only shows it and runs generated tests.

import type * as vscode from "vscode";

import { Baseline } from "./baseline";
import { registerCommands } from "./commands";
import { showMarks } from "./gutter";
import { showPathsView } from "./pathsView";
import { Results } from "./results";
import { Server } from "./server";
import { showStatus } from "./statusBar";
import { showTests } from "./testing/controller";
import { TreePanel } from "./tree/panel";
import { followWalkthrough } from "./walkthrough";

let server: Server | undefined;

export function activate(context: vscode.ExtensionContext): void {
  server = new Server(context.extensionPath);
  const results = new Results(server);
  const tree = new TreePanel(server, results, context.extensionUri);
  const baseline = new Baseline(server, context.workspaceState);
  context.subscriptions.push(
    server,
    results,
    tree,
    baseline,
    registerCommands(server, results, tree, baseline),
    followWalkthrough(server, results, context.extension.id),
    showMarks(results, context.extensionUri),
    showPathsView(server, results),
    showStatus(server, results),
    showTests(),
  );
  void server.restart();
}

export async function deactivate(): Promise<void> {
  await server?.stop();
}

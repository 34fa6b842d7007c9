// The commands of the palette and the menus. They are under `pathlens.ui`, since the server owns the plain names.

import * as vscode from "vscode";

import type { Baseline } from "./baseline";
import { showError } from "./messages";
import { Row } from "./pathsView";
import type { Target } from "./protocol";
import type { Results } from "./results";
import { reveal, startOfLine } from "./reveal";
import type { Server } from "./server";
import { isGenerated } from "./testing/file";
import type { TreePanel } from "./tree/panel";

export function registerCommands(
  server: Server,
  results: Results,
  tree: TreePanel,
  baseline: Baseline,
): vscode.Disposable {
  function currentUri(): string {
    if (!results.current) throw new Error("open a C file first");
    return results.current.uri.toString();
  }

  /** From a row, a lens or the tree; otherwise the function under the cursor. */
  async function targetOf(argument: unknown): Promise<Target> {
    if (argument instanceof Row) return argument.target;
    if (typeof argument === "object" && argument !== null && "function" in argument) return argument as Target;
    const uri = currentUri();
    const editors = [vscode.window.activeTextEditor, ...vscode.window.visibleTextEditors];
    const cursor = editors.find((editor) => editor?.document === results.current)?.selection.active.line ?? 0;
    const functions = await server.paths(uri, { line: cursor, character: 0 });
    const found = functions.find(({ extent }) => extent && extent.start.line <= cursor && cursor <= extent.end.line);
    if (!found) throw new Error("put the cursor in a function that has been saved");
    return { uri, function: found.name };
  }

  async function choosePath(target: Target): Promise<void> {
    await server.execute("pathlens.choosePath", target.uri, target.function, target.id);
    const entry = results.find(target);
    const fault = entry?.faults.find(({ id }) => id === target.id);
    await reveal(
      target.uri,
      target.range ?? fault?.range ?? startOfLine(results.chosen(target.uri)?.lines.at(-1)) ?? entry?.range,
    );
  }

  async function clearPaths(): Promise<void> {
    const uris = vscode.workspace.textDocuments
      .filter((open) => server.analyzes(open))
      .map(({ uri }) => uri.toString());
    for (const uri of uris.filter((open) => results.chosen(open))) await server.execute("pathlens.choosePath", uri);
  }

  function updateTests(): Promise<void> {
    const active = vscode.window.activeTextEditor?.document;
    return server.execute(
      "pathlens.updateTests",
      active && isGenerated(active.getText()) ? active.uri.toString() : currentUri(),
    );
  }

  const onTarget = (run: (target: Target) => Promise<void>) => async (argument: unknown) =>
    run(await targetOf(argument));
  const actions = {
    chooseBaseline: () => baseline.choose(),
    compareWithRevision: () => baseline.askForRevision(),
    compareWithPrevious: () => baseline.use("previous"),
    pinBaseline: () => baseline.use("pin"),
    choosePath: onTarget(choosePath),
    clearPath: clearPaths,
    reveal: onTarget((target) => reveal(target.uri, target.range ?? results.find(target)?.range)),
    showTree: onTarget((target) => tree.show(target)),
    exploreFurther: onTarget((target) => server.execute("pathlens.exploreFurther", target.uri, target.function)),
    generateTest: onTarget((target) => server.execute("pathlens.generateTest", target.uri, target.function, target.id)),
    generateTests: onTarget((target) => server.execute("pathlens.generateTests", target.uri, target.function)),
    updateTests,
    restart: () => server.restart(),
    showLog: () => {
      server.log.show();
    },
  };

  return vscode.Disposable.from(
    ...Object.entries(actions).map(([name, run]) =>
      vscode.commands.registerCommand(`pathlens.ui.${name}`, async (argument: unknown) => {
        try {
          await run(argument);
        } catch (error) {
          showError(error);
        }
      }),
    ),
  );
}

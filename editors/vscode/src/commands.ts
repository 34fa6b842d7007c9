// The commands of the palette and the menus. They are under `pathlens.ui`, since the server owns the plain names.

import * as vscode from "vscode";

import { showError } from "./messages";
import { Row } from "./pathsView";
import type { Target } from "./protocol";
import type { Results } from "./results";
import { reveal, startOfLine } from "./reveal";
import type { Server } from "./server";
import type { TreePanel } from "./tree/panel";

export function registerCommands(server: Server, results: Results, tree: TreePanel): vscode.Disposable {
  function currentUri(): string {
    if (!results.current) throw new Error("open a C file first");
    return results.current.uri.toString();
  }

  /** From a row, a lens or the tree; otherwise the function under the cursor. */
  function targetOf(argument: unknown): Target {
    if (argument instanceof Row) return argument.target;
    if (typeof argument === "object" && argument !== null && "function" in argument) return argument as Target;
    const uri = currentUri();
    const editors = [vscode.window.activeTextEditor, ...vscode.window.visibleTextEditors];
    const cursor = editors.find((editor) => editor?.document === results.current)?.selection.active.line ?? 0;
    const found = results
      .functions(uri)
      ?.find(({ extent }) => extent && extent.start.line <= cursor && cursor <= extent.end.line);
    if (!found) throw new Error("put the cursor in a function that has been saved");
    return { uri, function: found.name };
  }

  async function choosePath(target: Target): Promise<void> {
    await server.execute("pathlens.choosePath", target.uri, target.function, target.id);
    const entry = results.find(target);
    const fault = entry?.faults.find(({ id }) => id === target.id);
    await reveal(target.uri, fault?.range ?? startOfLine(results.chosen(target.uri)?.lines.at(-1)) ?? entry?.range);
  }

  async function clearPaths(): Promise<void> {
    const uris = vscode.workspace.textDocuments
      .filter((open) => server.analyzes(open))
      .map(({ uri }) => uri.toString());
    for (const uri of uris.filter((open) => results.chosen(open))) await server.execute("pathlens.choosePath", uri);
  }

  async function compareWithRevision(): Promise<void> {
    const revision = await vscode.window.showInputBox({ prompt: "The git revision to compare with", value: "HEAD" });
    if (revision) await server.execute("pathlens.baseline.git", revision.trim());
  }

  async function chooseBaseline(): Promise<void> {
    const choices = [
      { label: "Previous save", description: "what each save changed", run: actions.compareWithPrevious },
      { label: "HEAD", description: "all that is not committed", run: () => server.execute("pathlens.baseline.git") },
      { label: "Git revision…", description: "a branch, tag or commit", run: compareWithRevision },
      { label: "Pin the latest save", description: "all that changes from now on", run: actions.pinBaseline },
    ];
    await (await vscode.window.showQuickPick(choices, { placeHolder: "Compare each save with" }))?.run();
  }

  const onTarget = (run: (target: Target) => Promise<void>) => (argument: unknown) => run(targetOf(argument));
  const actions = {
    chooseBaseline,
    compareWithRevision,
    compareWithPrevious: () => server.execute("pathlens.baseline.previous"),
    pinBaseline: () => server.execute("pathlens.baseline.pin"),
    choosePath: onTarget(choosePath),
    clearPath: clearPaths,
    reveal: onTarget((target) => reveal(target.uri, results.find(target)?.range)),
    showTree: onTarget((target) => tree.show(target)),
    exploreFurther: onTarget((target) => server.execute("pathlens.exploreFurther", target.uri, target.function)),
    generateTest: onTarget((target) => server.execute("pathlens.generateTest", target.uri, target.function, target.id)),
    generateTests: onTarget((target) => server.execute("pathlens.generateTests", target.uri, target.function)),
    updateTests: () => server.execute("pathlens.updateTests", currentUri()),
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

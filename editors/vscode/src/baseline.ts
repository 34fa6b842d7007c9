// The choice of baseline. A git revision is chosen again after a reload or a restart.

import * as vscode from "vscode";

import { showError } from "./messages";
import type { Server } from "./server";

const REVISION = "revision";

export class Baseline implements vscode.Disposable {
  private readonly subscription: vscode.Disposable;

  constructor(
    private readonly server: Server,
    private readonly memory: vscode.Memento,
  ) {
    this.subscription = vscode.Disposable.from(
      server.onState(() => {
        const revision = memory.get<string>(REVISION);
        if (server.state === "running" && revision) this.useRevision(revision).catch(showError);
      }),
      vscode.workspace.onDidChangeConfiguration(async (event) => {
        if (event.affectsConfiguration("pathlens.baseline")) await memory.update(REVISION, undefined);
      }),
    );
  }

  async choose(): Promise<void> {
    const choices = [
      { label: "Previous save", description: "what each save changed", run: () => this.use("previous") },
      { label: "HEAD", description: "all that is not committed", run: () => this.useRevision("HEAD") },
      { label: "Git revision…", description: "a branch, tag or commit", run: () => this.askForRevision() },
      { label: "Pin the latest save", description: "all that changes from now on", run: () => this.use("pin") },
    ];
    await (await vscode.window.showQuickPick(choices, { placeHolder: "Compare each save with" }))?.run();
  }

  async askForRevision(): Promise<void> {
    const revision = await vscode.window.showInputBox({ prompt: "The git revision to compare with", value: "HEAD" });
    if (revision) await this.useRevision(revision.trim());
  }

  async use(kind: "previous" | "pin"): Promise<void> {
    await this.server.execute(`pathlens.baseline.${kind}`);
    await this.memory.update(REVISION, undefined);
  }

  dispose(): void {
    this.subscription.dispose();
  }

  private async useRevision(revision: string): Promise<void> {
    await this.server.execute("pathlens.baseline.git", revision);
    await this.memory.update(REVISION, revision);
  }
}

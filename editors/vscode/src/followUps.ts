// Keeps the command that follows a code action's edit alive until it has run.
//
// VS Code forgets a command's arguments when it next asks for actions, which a new diagnostic makes it do, even in
// the middle of an edit. A command without arguments has nothing to forget.

import * as vscode from "vscode";

export class FollowUps implements vscode.Disposable {
  /** By the command and its arguments, of which there are few: a test file and a line. */
  private readonly known = new Map<string, { id: string; registration: vscode.Disposable }>();

  bind(action: vscode.CodeAction | vscode.Command | null | undefined): void {
    if (!(action instanceof vscode.CodeAction) || !action.edit || !action.command) return;
    const { command, title } = action.command;
    const args: unknown[] = action.command.arguments ?? [];
    const key = JSON.stringify([command, args]);
    const id = this.known.get(key)?.id ?? `pathlens.ui.followUp.${this.known.size.toString()}`;
    if (!this.known.has(key)) {
      const registration = vscode.commands.registerCommand(id, () => vscode.commands.executeCommand(command, ...args));
      this.known.set(key, { id, registration });
    }
    action.command = { command: id, title };
  }

  dispose(): void {
    for (const { registration } of this.known.values()) registration.dispose();
  }
}

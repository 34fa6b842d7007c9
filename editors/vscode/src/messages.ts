import * as vscode from "vscode";

export function describe(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

/** A notification would turn `[text](command:…)` in a quoted source into a link. */
export function withoutLinks(text: string): string {
  return text.replaceAll("](", "]\u200b(");
}

export function showError(error: unknown): void {
  void vscode.window.showErrorMessage(withoutLinks(`pathlens: ${describe(error)}`));
}

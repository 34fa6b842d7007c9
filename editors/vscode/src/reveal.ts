import * as vscode from "vscode";

import type { Range } from "./protocol";

/** Shows a place where its file already is, so that a tree beside it stays on screen and keeps the focus. */
export async function reveal(uri: string, range: Range | null | undefined): Promise<void> {
  const tabs = vscode.window.tabGroups.all.flatMap((group) => group.tabs);
  const own = tabs.filter(({ input }) => input instanceof vscode.TabInputText && input.uri.toString() === uri);
  const viewColumn = (own.find((tab) => tab.isActive) ?? own[0])?.group.viewColumn ?? vscode.ViewColumn.One;
  const editor = await vscode.window.showTextDocument(vscode.Uri.parse(uri), { viewColumn, preserveFocus: true });
  if (!range) return;
  const { start, end } = range;
  editor.selection = new vscode.Selection(end.line, end.character, start.line, start.character);
  editor.revealRange(editor.selection, vscode.TextEditorRevealType.InCenterIfOutsideViewport);
}

export function startOfLine(line: number | undefined): Range | undefined {
  return line === undefined ? undefined : { start: { line, character: 0 }, end: { line, character: 0 } };
}

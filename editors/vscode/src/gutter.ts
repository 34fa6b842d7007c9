// Gutter marks for changed and impossible paths, and the highlight of the chosen path.

import * as vscode from "vscode";

import { type Mark, marks, markedLines } from "./marks";
import type { Results } from "./results";
import { settings } from "./settings";

export function showMarks(results: Results, extension: vscode.Uri): vscode.Disposable {
  const decoration = (mark: Mark) =>
    vscode.window.createTextEditorDecorationType({
      gutterIconPath: vscode.Uri.joinPath(extension, "media", "gutter", `${mark}.svg`),
    });
  const gutter = new Map(marks.map((mark) => [mark, decoration(mark)]));
  const highlight = vscode.window.createTextEditorDecorationType({
    isWholeLine: true,
    backgroundColor: new vscode.ThemeColor("pathlens.chosenPathBackground"),
    borderColor: new vscode.ThemeColor("focusBorder"),
    borderStyle: "solid",
    borderWidth: "0 0 0 2px",
    overviewRulerColor: new vscode.ThemeColor("focusBorder"),
    overviewRulerLane: vscode.OverviewRulerLane.Left,
  });
  const atLine = (line: number) => new vscode.Range(line, 0, line, 0);

  function draw(): void {
    for (const editor of vscode.window.visibleTextEditors) {
      const uri = editor.document.uri.toString();
      const lines = [...markedLines(settings().get("gutterMarks") ? (results.functions(uri) ?? []) : [])];
      for (const [mark, type] of gutter) {
        editor.setDecorations(
          type,
          lines.filter(([, found]) => found === mark).map(([line]) => atLine(line)),
        );
      }
    }
  }

  // Between the server's messages, the editor moves the highlight with the text.
  function drawChoice(): void {
    const editors = vscode.window.visibleTextEditors;
    const choices = editors.map(({ document }) => results.chosen(document.uri.toString()));
    editors.forEach((editor, index) => {
      editor.setDecorations(highlight, choices[index]?.lines.map(atLine) ?? []);
    });
    void vscode.commands.executeCommand("setContext", "pathlens.hasChoice", choices.some(Boolean));
  }

  return vscode.Disposable.from(
    ...gutter.values(),
    highlight,
    results.onChange(draw),
    results.onChoice(drawChoice),
    vscode.window.onDidChangeVisibleTextEditors(() => {
      draw();
      drawChoice();
    }),
    vscode.workspace.onDidChangeConfiguration((event) => {
      if (event.affectsConfiguration("pathlens.gutterMarks")) draw();
    }),
  );
}

// The status bar item: the baseline, progress, or why nothing runs.

import * as vscode from "vscode";

import type { Server } from "./server";
import type { Results } from "./results";

/** A run that ends sooner shows no progress, so that an ordinary save does not flicker. */
const PATIENCE_MS = 300;

const idle = {
  untrusted: ["$(shield) pathlens: off", "Trust this workspace to analyze it", "workbench.trust.manage"],
  missing: ["$(warning) pathlens: not found", "Look for the pathlens program again", "pathlens.ui.restart"],
  starting: ["$(loading~spin) pathlens", "Starting", "pathlens.ui.showLog"],
  stopped: ["$(error) pathlens: stopped", "Restart the server", "pathlens.ui.restart"],
} as const;

export function showStatus(server: Server, results: Results): vscode.Disposable {
  const item = vscode.window.createStatusBarItem("status", vscode.StatusBarAlignment.Left);
  item.name = "pathlens";
  const baselines = new Map<string, string>();
  let timer: NodeJS.Timeout | undefined;
  let isSlow = false;

  function draw(): void {
    if (server.state === "running") {
      const baseline = baselines.get(results.current?.uri.toString() ?? "");
      const progress = isSlow ? [...server.runs.values()].at(-1) : undefined;
      const title = baseline ? `pathlens: vs ${baseline}` : "pathlens";
      item.text = progress ? `$(loading~spin) ${title} · ${progress}` : `$(git-compare) ${title}`;
      item.tooltip = "Choose what each save is compared with";
      item.command = "pathlens.ui.chooseBaseline";
    } else {
      [item.text, item.tooltip, item.command] = idle[server.state];
    }
    if (vscode.window.visibleTextEditors.some(({ document }) => server.analyzes(document))) item.show();
    else item.hide();
  }

  function followProgress(): void {
    if (server.runs.size === 0) {
      clearTimeout(timer);
      timer = undefined;
      isSlow = false;
    } else {
      timer ??= setTimeout(() => {
        isSlow = true;
        draw();
      }, PATIENCE_MS);
    }
    draw();
  }

  return vscode.Disposable.from(
    item,
    server.onState(followProgress),
    server.onProgress(followProgress),
    server.onStatus(({ uri, label }) => {
      baselines.set(uri, label);
      draw();
    }),
    results.onChange(draw),
    vscode.window.onDidChangeVisibleTextEditors(draw),
  );
}

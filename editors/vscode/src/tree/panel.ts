// The panel that holds a function's execution tree.

import * as vscode from "vscode";

import { describe, showError } from "../messages";
import type { FunctionPaths, Target, TreeNode } from "../protocol";
import type { Results } from "../results";
import { reveal } from "../reveal";
import type { Server } from "../server";
import type { Picture, Request } from "./messages";

export class TreePanel implements vscode.Disposable {
  private panel: vscode.WebviewPanel | undefined;
  private target: Target | undefined;
  private nodes: TreeNode[] = [];
  private generation = 0;
  private readonly subscription: vscode.Disposable;

  constructor(
    private readonly server: Server,
    private readonly results: Results,
    private readonly extension: vscode.Uri,
  ) {
    this.subscription = vscode.Disposable.from(
      results.onChange(() => this.draw()),
      results.onChoice(() => this.draw()),
    );
  }

  async show({ uri, function: name }: Target): Promise<void> {
    this.target = { uri, function: name };
    this.panel ??= this.create();
    this.panel.title = `Paths of ${name}`;
    this.panel.reveal();
    await this.draw();
  }

  dispose(): void {
    this.subscription.dispose();
    this.panel?.dispose();
  }

  private create(): vscode.WebviewPanel {
    const folder = vscode.Uri.joinPath(this.extension, "dist", "webview");
    const panel = vscode.window.createWebviewPanel("pathlens.tree", "Paths", vscode.ViewColumn.Beside, {
      enableScripts: true,
      enableForms: false,
      retainContextWhenHidden: true,
      localResourceRoots: [folder],
    });
    panel.webview.html = page(panel.webview, folder);
    panel.webview.onDidReceiveMessage((request: Request) => this.answer(request).catch(showError));
    panel.onDidDispose(() => (this.panel = undefined));
    return panel;
  }

  private async draw(): Promise<void> {
    const { target } = this;
    if (!target || !this.panel) return;
    const generation = ++this.generation;
    const entry = this.results.find(target);
    const chosen = this.results.chosen(target.uri);
    const assumptions = entry?.assumptions.map((assumption) => `Assumes ${assumption}.`) ?? [];
    const picture: Picture = {
      subject: JSON.stringify(target),
      title: target.function,
      summary: entry?.summary ?? "",
      notes: notes(entry),
      limits: entry?.reason ? [`Stopped: ${entry.reason}.`, ...assumptions] : assumptions,
      isBounded: entry?.status === "bounded",
      noun: entry?.cases ? "case" : "path",
      chosen: chosen?.function === target.function ? chosen.id : null,
      nodes: [],
    };
    try {
      picture.nodes = await this.server.tree(target);
    } catch (error) {
      picture.notes = [`There is no tree: ${describe(error)}.`];
    }
    if (generation === this.generation) await this.send(picture);
  }

  private async send(picture: Picture): Promise<void> {
    this.nodes = picture.nodes;
    await this.panel?.webview.postMessage(picture);
  }

  private async answer(request: Request): Promise<void> {
    const { target } = this;
    if (!target) return;
    if (!("node" in request)) {
      if (request.kind === "ready") await this.draw();
      else await vscode.commands.executeCommand("pathlens.ui.exploreFurther", target);
      return;
    }
    const node = this.nodes[request.node];
    const id = node?.change === "removed" ? null : node?.path;
    if (request.kind === "generateTest") {
      if (id) await vscode.commands.executeCommand("pathlens.ui.generateTest", { ...target, id });
    } else {
      if (id) await this.server.execute("pathlens.choosePath", target.uri, target.function, id);
      await reveal(target.uri, node?.range);
    }
  }
}

/** The summary has the verdict's first words already. */
function notes(entry: FunctionPaths | undefined): string[] {
  if (entry?.witness) return [entry.witness, ...entry.differences].map(({ story }) => story);
  return entry?.verdict && !entry.summary.includes(entry.verdict) ? [entry.verdict] : [];
}

/** Holds nothing from the source: that arrives in messages, and the script shows it as text. */
function page(webview: vscode.Webview, folder: vscode.Uri): string {
  const address = (file: string) => webview.asWebviewUri(vscode.Uri.joinPath(folder, file)).toString();
  const nonce = crypto.randomUUID();
  const policy = [
    "default-src 'none'",
    `style-src ${webview.cspSource}`,
    `script-src 'nonce-${nonce}'`,
    "base-uri 'none'",
    "form-action 'none'",
  ];
  return `<!DOCTYPE html>
<html lang="en">
<head>
  <meta charset="utf-8">
  <meta http-equiv="Content-Security-Policy" content="${policy.join("; ")}">
  <link rel="stylesheet" href="${address("main.css")}">
  <title>Execution tree</title>
</head>
<body><script nonce="${nonce}" src="${address("main.js")}"></script></body>
</html>`;
}

// The latest paths of the C files on screen, and the path chosen in each.

import * as vscode from "vscode";

import { describe } from "./messages";
import type { Chosen, FunctionPaths, Target } from "./protocol";
import type { Server } from "./server";
import { isGenerated } from "./testing/file";

const QUIET_MS = 150;
/** How often a long run shows what it has so far. */
const PARTIAL_MS = 1000;

export class Results implements vscode.Disposable {
  /** The C file in use. It stays while the focus is on a tree, a generated test or another kind of file. */
  current: vscode.TextDocument | undefined;

  private readonly functionsByUri = new Map<string, FunctionPaths[]>();
  private readonly chosenByUri = new Map<string, Chosen>();
  /** The files with a request under way, and whether each has changed since it was sent. */
  private readonly asking = new Map<string, boolean>();
  private askedAt = 0;
  private timer: NodeJS.Timeout | undefined;
  private readonly changed = new vscode.EventEmitter<void>();
  private readonly choiceChanged = new vscode.EventEmitter<void>();
  readonly onChange = this.changed.event;
  readonly onChoice = this.choiceChanged.event;
  private readonly subscription: vscode.Disposable;

  constructor(private readonly server: Server) {
    this.subscription = vscode.Disposable.from(
      server.onAnalyzed(() => {
        this.refreshSoon();
      }),
      server.onProgress(() => {
        if (Date.now() - this.askedAt > PARTIAL_MS) this.refreshSoon();
      }),
      server.onState(() => {
        this.functionsByUri.clear();
        this.chosenByUri.clear();
        this.followEditor();
        this.changed.fire();
        this.choiceChanged.fire();
        this.refreshSoon();
      }),
      server.onChosen((chosen) => {
        if (chosen.id) this.chosenByUri.set(chosen.uri, chosen);
        else this.chosenByUri.delete(chosen.uri);
        this.choiceChanged.fire();
        // A case is shown by the chosen path.
        this.refreshSoon();
      }),
      vscode.window.onDidChangeActiveTextEditor(() => {
        this.followEditor();
      }),
      vscode.window.onDidChangeVisibleTextEditors(() => {
        this.refreshSoon();
      }),
      vscode.workspace.onDidChangeTextDocument(({ document }) => {
        if (this.server.analyzes(document)) this.refreshSoon();
      }),
      vscode.workspace.onDidOpenTextDocument(() => {
        this.followEditor();
      }),
      vscode.workspace.onDidCloseTextDocument((document) => {
        this.forget(document);
      }),
    );
    this.followEditor();
  }

  functions(uri: string): FunctionPaths[] | undefined {
    return this.functionsByUri.get(uri);
  }

  find(target: Target): FunctionPaths | undefined {
    return this.functions(target.uri)?.find(({ name }) => name === target.function);
  }

  chosen(uri: string): Chosen | undefined {
    return this.chosenByUri.get(uri);
  }

  dispose(): void {
    clearTimeout(this.timer);
    this.subscription.dispose();
  }

  private followEditor(): void {
    const document = vscode.window.activeTextEditor?.document;
    if (!document || document === this.current || !this.server.analyzes(document) || isGenerated(document.getText()))
      return;
    this.current = document;
    this.changed.fire();
    this.refreshSoon();
  }

  private forget(document: vscode.TextDocument): void {
    if (!this.functionsByUri.delete(document.uri.toString()) && document !== this.current) return;
    this.chosenByUri.delete(document.uri.toString());
    if (document === this.current) this.current = undefined;
    this.changed.fire();
  }

  private refreshSoon(): void {
    this.askedAt = Date.now();
    clearTimeout(this.timer);
    this.timer = setTimeout(() => {
      const visible = vscode.window.visibleTextEditors.map(({ document }) => document);
      for (const document of new Set([this.current, ...visible])) {
        if (document && this.server.analyzes(document) && this.server.state === "running") void this.refresh(document);
      }
    }, QUIET_MS);
  }

  private async refresh(document: vscode.TextDocument): Promise<void> {
    const uri = document.uri.toString();
    const isAsking = this.asking.has(uri);
    this.asking.set(uri, isAsking);
    if (isAsking) return;
    const version = document.version;
    try {
      const functions = await this.server.paths(uri);
      const isNews = JSON.stringify(functions) !== JSON.stringify(this.functions(uri));
      if (isNews && document.version === version && !document.isClosed) {
        this.functionsByUri.set(uri, functions);
        this.changed.fire();
      }
    } catch (error) {
      this.server.log.warn(`No paths for ${uri}: ${describe(error)}`);
    }
    if (this.asking.get(uri)) this.refreshSoon();
    this.asking.delete(uri);
  }
}

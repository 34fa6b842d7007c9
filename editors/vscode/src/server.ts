// Starts the server, keeps it running, and turns its messages into events.

import * as vscode from "vscode";
import * as lsp from "vscode-languageclient/node";

import { FollowUps } from "./followUps";
import { locateServer } from "./locate";
import { describe, showError, withoutLinks } from "./messages";
import type { Chosen, FunctionPaths, Status, Target, TreeNode } from "./protocol";
import { affectsServerOptions, optionsForServer, settings } from "./settings";

export type ServerState = "untrusted" | "missing" | "starting" | "running" | "stopped";

const sources = ["c", "mini"].map((language) => ({ scheme: "file", language }));
/** VS Code takes every `.h` file for C++. */
const headers = { scheme: "file", language: "cpp", pattern: "**/*.h" };

export class Server implements vscode.Disposable {
  state: ServerState = "starting";
  /** The runs under way, each with its latest message. */
  readonly runs = new Map<lsp.ProgressToken, string>();
  readonly log = vscode.window.createOutputChannel("pathlens", { log: true });

  private readonly stateChanged = new vscode.EventEmitter<void>();
  private readonly progressed = new vscode.EventEmitter<void>();
  private readonly analyzed = new vscode.EventEmitter<void>();
  private readonly chose = new vscode.EventEmitter<Chosen>();
  private readonly toldStatus = new vscode.EventEmitter<Status>();
  private readonly showedTest = new vscode.EventEmitter<void>();
  readonly onTest = this.showedTest.event;
  readonly onState = this.stateChanged.event;
  readonly onProgress = this.progressed.event;
  readonly onAnalyzed = this.analyzed.event;
  readonly onChosen = this.chose.event;
  readonly onStatus = this.toldStatus.event;

  private client: lsp.LanguageClient | undefined;
  private selector = sources;
  private complaint: string | undefined;
  private restarts = Promise.resolve();
  private readonly followUps = new FollowUps();
  private readonly subscriptions = [
    this.log,
    this.followUps,
    vscode.workspace.onDidGrantWorkspaceTrust(() => this.queueRestart()),
    vscode.workspace.onDidChangeConfiguration((event) => {
      if (event.affectsConfiguration("pathlens.server.path")) void this.queueRestart();
      else if (affectsServerOptions(event)) this.sendSettings().catch(showError);
    }),
  ];

  constructor(private readonly extensionPath: string) {}

  restart(): Promise<void> {
    this.complaint = undefined;
    return this.queueRestart();
  }

  /** Restarts queue up, so that there is never a second server. */
  private queueRestart(): Promise<void> {
    this.restarts = this.restarts.then(async () => {
      await this.stop();
      await this.start().catch((error: unknown) => {
        this.log.error(describe(error));
        this.setState("stopped");
      });
    });
    return this.restarts;
  }

  async stop(): Promise<void> {
    const client = this.client;
    this.client = undefined;
    await client?.dispose().catch((error: unknown) => {
      this.log.warn(describe(error));
    });
  }

  analyzes(document: vscode.TextDocument): boolean {
    return vscode.languages.match(this.selector, document) > 0;
  }

  /** What there is so far, once that holds the function at `position`. */
  async paths(uri: string, position?: lsp.Position): Promise<FunctionPaths[]> {
    const params = { textDocument: { uri }, brief: true, position };
    return (await this.running().sendRequest<{ functions: FunctionPaths[] }>("pathlens/paths", params)).functions;
  }

  async tree(target: Target): Promise<TreeNode[]> {
    const params = { textDocument: { uri: target.uri }, function: target.function };
    return (await this.running().sendRequest<{ nodes: TreeNode[] }>("pathlens/tree", params)).nodes;
  }

  async execute(command: string, ...args: unknown[]): Promise<void> {
    await this.running().sendRequest(lsp.ExecuteCommandRequest.type, { command, arguments: args });
  }

  dispose(): void {
    vscode.Disposable.from(...this.subscriptions).dispose();
  }

  private running(): lsp.LanguageClient {
    if (this.client?.isRunning()) return this.client;
    throw new Error(this.state === "untrusted" ? "trust this workspace first" : "the server is not running");
  }

  private async start(): Promise<void> {
    const hasCpp = (await vscode.workspace.findFiles("**/*.{cc,cpp,cxx}", "**/node_modules/**", 1)).length > 0;
    this.selector = hasCpp ? sources : [...sources, headers];
    if (!vscode.workspace.isTrusted) {
      this.setState("untrusted");
      return;
    }
    let command;
    try {
      command = locateServer({
        setting: settings().get("server.path", ""),
        workspace: vscode.workspace.workspaceFolders?.[0]?.uri.fsPath,
        extension: this.extensionPath,
        searchPath: process.env.PATH ?? "",
      });
    } catch (error) {
      this.setState("missing");
      // Trusting a workspace also changes its settings, which would tell the same thing twice.
      if (describe(error) !== this.complaint) void explainInstalling(describe(error));
      this.complaint = describe(error);
      return;
    }
    this.complaint = undefined;
    this.log.info(`Starting ${command}`);
    const client = new lsp.LanguageClient("pathlens", "pathlens", { command, args: ["lsp"] }, this.clientOptions());
    this.client = client;
    client.onDidChangeState(({ newState }) => {
      if (newState === lsp.State.Running) this.setState("running");
      else this.setState(newState === lsp.State.Starting || this.client !== client ? "starting" : "stopped");
    });
    client.onNotification("pathlens/chosen", (chosen: Chosen) => {
      this.chose.fire(chosen);
    });
    client.onNotification("pathlens/status", (status: Status) => {
      this.toldStatus.fire(status);
    });
    client.onNotification(lsp.ShowMessageNotification.type, showMessage);
    await client.start();
  }

  /** The client library restarts a crashed server, and gives up after five crashes in three minutes. */
  private clientOptions(): lsp.LanguageClientOptions {
    return {
      documentSelector: this.selector,
      initializationOptions: optionsForServer,
      outputChannel: this.log,
      revealOutputChannelOn: lsp.RevealOutputChannelOn.Never,
      middleware: {
        handleDiagnostics: (uri, diagnostics, next) => {
          next(uri, diagnostics);
          this.analyzed.fire();
        },
        // Progress goes to pathlens's own item, so that the status bar does not jump on each save.
        handleWorkDoneProgress: (token, progress, next) => {
          if (progress.kind === "end") {
            this.runs.delete(token);
            next(token, progress);
            this.analyzed.fire();
          } else {
            this.runs.set(token, progress.message ?? "");
          }
          this.progressed.fire();
        },
        provideCodeActions: async (document, range, context, token, next) => {
          const actions = await next(document, range, context, token);
          for (const action of actions ?? []) this.followUps.bind(action);
          return actions;
        },
        resolveCodeAction: async (action, token, next) => {
          const resolved = await next(action, token);
          this.followUps.bind(resolved);
          return resolved;
        },
        // The server shows a document only after it has written a test there.
        window: {
          showDocument: (params, token, next) => {
            this.showedTest.fire();
            return next(params, token);
          },
        },
        executeCommand: (command, args: unknown[], next): unknown =>
          command === "pathlens.showPaths"
            ? vscode.commands.executeCommand("pathlens.ui.showTree", { uri: args[0], function: args[1] })
            : next(command, args),
      },
    };
  }

  private async sendSettings(): Promise<void> {
    if (!this.client?.isRunning()) return;
    const params = { settings: { pathlens: optionsForServer() } };
    await this.client.sendNotification(lsp.DidChangeConfigurationNotification.type, params);
  }

  private setState(state: ServerState): void {
    this.state = state;
    this.runs.clear();
    void vscode.commands.executeCommand("setContext", "pathlens.server", state);
    this.stateChanged.fire();
  }
}

function showMessage({ type, message }: lsp.ShowMessageParams): void {
  const text = withoutLinks(message);
  if (type === lsp.MessageType.Error) void vscode.window.showErrorMessage(text);
  else if (type === lsp.MessageType.Warning) void vscode.window.showWarningMessage(text);
  else void vscode.window.showInformationMessage(text);
}

async function explainInstalling(cause: string): Promise<void> {
  const advice = 'To install it, run "cargo install --locked --path ." in a checkout of pathlens.';
  const choice = await vscode.window.showErrorMessage(withoutLinks(`${cause} ${advice}`), "Set Its Path", "Try Again");
  if (choice === "Try Again") await vscode.commands.executeCommand("pathlens.ui.restart");
  else if (choice) await vscode.commands.executeCommand("workbench.action.openSettings", "pathlens.server.path");
}

// Lists generated tests in the Testing view, and keeps the list up to date.

import { basename } from "node:path";
import * as vscode from "vscode";

import { findTests } from "./file";
import { FileRun, saveSupport } from "./run";

const TEST_FILES = "**/{test,tests}/test_*.c";

export function showTests(): vscode.Disposable {
  const controller = vscode.tests.createTestController("pathlens", "pathlens");

  function list(uri: vscode.Uri, text: string): void {
    const tests = findTests(text);
    if (tests.length === 0) {
      controller.items.delete(uri.toString());
      return;
    }
    const file =
      controller.items.get(uri.toString()) ?? controller.createTestItem(uri.toString(), basename(uri.fsPath), uri);
    if (tests.some(({ name }) => !file.children.get(name))) controller.invalidateTestResults(file);
    const items = tests.map(({ name, line }) => {
      const item = file.children.get(name) ?? controller.createTestItem(name, name, uri);
      item.range = new vscode.Range(line, 0, line, 0);
      return item;
    });
    controller.items.add(file);
    file.children.replace(items);
  }

  /** An open buffer outranks the disk, since a test is generated into it unsaved. */
  async function read(uri: vscode.Uri): Promise<void> {
    const saved = await vscode.workspace.fs.readFile(uri).then(
      (bytes) => new TextDecoder().decode(bytes),
      () => "",
    );
    const open = vscode.workspace.textDocuments.find((document) => document.uri.toString() === uri.toString());
    list(uri, open?.isDirty ? open.getText() : saved);
  }

  async function discover(): Promise<void> {
    const found = await vscode.workspace.findFiles(TEST_FILES, "**/node_modules/**");
    const listed = [...controller.items].flatMap(([, { uri }]) => uri ?? []);
    await Promise.all([...found, ...listed].map(read));
  }

  async function run(request: vscode.TestRunRequest, token: vscode.CancellationToken): Promise<void> {
    const testRun = controller.createTestRun(request);
    const abort = new AbortController();
    const cancellation = token.onCancellationRequested(() => {
      abort.abort();
    });
    const isIn = (items: readonly vscode.TestItem[], test: vscode.TestItem) =>
      items.some((item) => item === test || item === test.parent);
    const isAsked = (test: vscode.TestItem) =>
      (!request.include || isIn(request.include, test)) && !isIn(request.exclude ?? [], test);
    try {
      for (const [, file] of [...controller.items]) {
        const tests = [...file.children].map(([, test]) => test).filter(isAsked);
        if (file.uri && tests.length > 0) await new FileRun(file.uri, testRun, abort.signal).runTests(file, tests);
      }
    } finally {
      cancellation.dispose();
      testRun.end();
    }
  }

  const isTestFile = (document: vscode.TextDocument) =>
    vscode.languages.match({ scheme: "file", pattern: TEST_FILES }, document) > 0;
  const listOpen = (document: vscode.TextDocument) => {
    if (isTestFile(document)) list(document.uri, document.getText());
  };
  controller.refreshHandler = discover;
  controller.createRunProfile("Run", vscode.TestRunProfileKind.Run, run, true);
  const watcher = vscode.workspace.createFileSystemWatcher(TEST_FILES);
  void discover();

  return vscode.Disposable.from(
    controller,
    watcher,
    watcher.onDidCreate(read),
    watcher.onDidChange(read),
    watcher.onDidDelete(read),
    vscode.workspace.onDidOpenTextDocument(listOpen),
    vscode.workspace.onDidChangeTextDocument(({ document }) => {
      listOpen(document);
    }),
    vscode.workspace.onDidSaveTextDocument((document) =>
      isTestFile(document) ? saveSupport(document.uri) : undefined,
    ),
    vscode.workspace.onDidCloseTextDocument((document) => (isTestFile(document) ? read(document.uri) : undefined)),
    vscode.workspace.onDidChangeWorkspaceFolders(discover),
  );
}

// Builds one generated file, and runs some of its tests.

import { execFile } from "node:child_process";
import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import * as path from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import * as vscode from "vscode";

import { describe } from "../messages";
import { settings } from "../settings";
import { buildArguments, needsCheckFlags, usesFramework } from "./file";
import { type Complaint, readCompilerErrors, readFrameworkFailures, readVerdicts } from "./output";

const LONGEST_OUTPUT = 16 << 20;
const LONGEST_SAVE_MS = 30_000;

interface Finished {
  stdout: string;
  stderr: string;
  /** Why it did not exit with 0. */
  failure: string | undefined;
}

export class FileRun {
  private readonly folder: string;

  constructor(
    private readonly file: vscode.Uri,
    private readonly run: vscode.TestRun,
    private readonly signal: AbortSignal,
  ) {
    this.folder = path.dirname(file.fsPath);
  }

  async runTests(item: vscode.TestItem, tests: vscode.TestItem[]): Promise<void> {
    let scratch;
    try {
      if (!vscode.workspace.isTrusted) throw new Error("Tests run only in a trusted workspace.");
      const document = await vscode.workspace.openTextDocument(this.file);
      await save(document);
      await saveSupport(this.file);
      const text = document.getText();
      const buildWith = buildArguments(text, needsCheckFlags(text) ? await this.checkFlags() : "");
      scratch = await mkdtemp(path.join(tmpdir(), "pathlens-"));
      const program = path.join(scratch, "tests");
      for (const test of tests) this.run.started(test);

      const build = await this.execute(settings().get("tests.compiler", "cc"), [...buildWith, "-o", program], 0);
      if (build.failure === undefined) {
        // A run that is canceled halfway must not leave the file looking passed.
        const whole = tests.length === item.children.size ? item : undefined;
        const passed = await (usesFramework(text)
          ? this.runEach(program, tests)
          : this.runProgram(program, tests, whole));
        for (const test of passed) this.run.passed(test);
      } else {
        const errors = readCompilerErrors(build.stderr).map((error) => this.message(error));
        const fallback = new vscode.TestMessage(`The compiler ${build.failure}.\n${build.stderr}`);
        for (const test of tests) this.run.errored(test, errors.length > 0 ? errors : fallback);
      }
    } catch (error) {
      if (this.signal.aborted) return;
      this.run.appendOutput(`${describe(error)}\r\n`);
      for (const test of tests) this.run.errored(test, new vscode.TestMessage(describe(error)));
    } finally {
      if (scratch) await rm(scratch, { recursive: true, force: true });
    }
  }

  /**
   * Gives the tests that passed. A crash takes the other tests' output with it, so those left without a verdict run
   * again alone. A `whole` file runs with no names, so that a test which was not found in its text still counts.
   */
  private async runProgram(
    program: string,
    tests: vscode.TestItem[],
    whole?: vscode.TestItem,
  ): Promise<vscode.TestItem[]> {
    const names = whole ? [] : tests.map(({ label }) => label);
    const { stdout, stderr, failure } = await this.execute(program, names, settings().get("tests.timeout", 30));
    const verdicts = readVerdicts(stdout);
    const passed = [];
    for (const test of tests) {
      const verdict = verdicts.get(test.label);
      if (verdict?.passed) {
        passed.push(test);
      } else if (verdict) {
        this.run.failed(
          test,
          verdict.complaints.map((complaint) => this.message(complaint)),
        );
      } else if (whole || tests.length > 1) {
        passed.push(...(await this.runProgram(program, [test])));
      } else {
        const cause = failure ? `The program ${failure}.` : "The test gave no result. Does main run it?";
        const message = new vscode.TestMessage(`${cause}\n${stderr}`.trim());
        if (test.range) message.location = new vscode.Location(this.file, test.range);
        this.run.errored(test, message);
      }
    }
    if (whole && failure && passed.length === tests.length) {
      this.run.errored(whole, new vscode.TestMessage(`The whole program ${failure}.\n${stdout}${stderr}`.trim()));
    }
    return passed;
  }

  /** Gives the tests that passed. In a framework, only the exit status is sure to say so. */
  private async runEach(program: string, tests: vscode.TestItem[]): Promise<vscode.TestItem[]> {
    const passed = [];
    for (const test of tests) {
      const { stdout, stderr, failure } = await this.execute(
        program,
        [],
        settings().get("tests.timeout", 30),
        test.label,
      );
      if (failure === undefined) {
        passed.push(test);
        continue;
      }
      const messages = readFrameworkFailures(stdout + stderr).map((complaint) => this.message(complaint));
      const fallback = new vscode.TestMessage(`The program ${failure}.\n${stdout}${stderr}`.trim());
      this.run.failed(test, messages.length > 0 ? messages : fallback);
    }
    return passed;
  }

  private async checkFlags(): Promise<string> {
    const { stdout, stderr, failure } = await this.execute("pkg-config", ["--cflags", "--libs", "check"], 0);
    if (failure !== undefined) throw new Error(`pkg-config ${failure}.\n${stderr}`.trim());
    return stdout;
  }

  private message({ file, line, message: text }: Complaint): vscode.TestMessage {
    const message = new vscode.TestMessage(text);
    const uri = vscode.Uri.file(path.resolve(this.folder, file));
    message.location = new vscode.Location(uri, new vscode.Position(line, 0));
    return message;
  }

  private execute(program: string, args: string[], seconds: number, only?: string): Promise<Finished> {
    const { folder: cwd, signal } = this;
    const env = { ...process.env, PATHLENS_TEST: only };
    const options = { cwd, env, signal, timeout: Math.ceil(seconds * 1000), maxBuffer: LONGEST_OUTPUT };
    return new Promise((resolve, reject) => {
      const child = execFile(program, args, { ...options, killSignal: "SIGKILL" }, (error, stdout, stderr) => {
        this.run.appendOutput((stdout + stderr).replace(/\r?\n/g, "\r\n"));
        let failure;
        if (typeof error?.code === "string") failure = `could not run: ${error.message}`;
        else if (error?.killed) failure = `was stopped after ${seconds} seconds`;
        else if (error) failure = error.signal ? `was ended by ${error.signal}` : `exited with ${error.code}`;
        if (signal.aborted) reject(new vscode.CancellationError());
        else resolve({ stdout, stderr, failure });
      });
      child.stdin?.end();
    });
  }
}

/** The header beside a suite is generated unsaved too, and nothing builds without it. */
export async function saveSupport(suite: vscode.Uri): Promise<void> {
  const header = vscode.Uri.joinPath(suite, "../pathlens.h").toString();
  const open = vscode.workspace.textDocuments.find(({ uri }) => uri.toString() === header);
  if (open) await save(open);
}

/** The editor starts a save of its own before a run, and while that lasts `save` returns early. */
async function save(document: vscode.TextDocument): Promise<void> {
  const deadline = Date.now() + LONGEST_SAVE_MS;
  if (document.isDirty) await document.save();
  while (document.isDirty) {
    if (Date.now() > deadline) throw new Error("The test file could not be saved.");
    await sleep(50);
  }
}

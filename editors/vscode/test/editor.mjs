// Real VS Code with the packaged extension: code-server in a fresh profile, seen through Chromium.

import { execFile, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdir, mkdtemp, realpath, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import process from "node:process";
import { after, test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { promisify } from "node:util";
import { existsSync } from "node:fs";

import { chromium } from "playwright-core";

const PATIENCE_MS = Number(process.env.PATIENCE_SECONDS ?? 120) * 1000;

const calmSettings = {
  "chat.disableAIFeatures": true,
  "editor.autoClosingBrackets": "never",
  "editor.minimap.enabled": false,
  "files.autoSave": "off",
  "git.enabled": false,
  "security.workspace.trust.startupPrompt": "never",
  "workbench.secondarySideBar.defaultVisibility": "hidden",
  "workbench.startupEditor": "none",
  "workbench.welcomePage.walkthroughs.openOnInstall": false,
};

export function fromEnvironment(name) {
  if (!process.env[name]) throw new Error(`${name} is not set; use scripts/test-vscode`);
  return process.env[name];
}

/** Tries until `attempt` returns without throwing. */
export async function eventually(attempt) {
  const deadline = Date.now() + PATIENCE_MS;
  for (;;) {
    try {
      return await attempt();
    } catch (error) {
      if (Date.now() > deadline) throw error;
      await sleep(200);
    }
  }
}

/** Gives a function that adds a step to one user's session. Each step builds on those before it. */
export function session(editor) {
  let hasFailed = false;
  after(() => editor.stop());
  return (name, run) =>
    test(name, async (context) => {
      if (hasFailed) return context.skip("an earlier step failed");
      try {
        await run();
      } catch (error) {
        hasFailed = true;
        if (editor.page) {
          await editor.page.screenshot({ path: "out/failure.png" });
          await writeFile("out/failure.html", await editor.page.content());
          context.diagnostic(`Notifications: ${JSON.stringify(await editor.notifications())}`);
        }
        throw error;
      }
    });
}

export class Editor {
  async start({
    files,
    settings = {},
    isTrusted = true,
    extension = "pathlens.vsix",
    viewport = { width: 1400, height: 800 },
  }) {
    this.root = await realpath(await mkdtemp(join(tmpdir(), "pathlens-vscode-")));
    this.folder = join(this.root, "project");
    for (const [name, text] of Object.entries(files)) await this.write(name, text);
    await this.write("../data/User/settings.json", JSON.stringify({ ...calmSettings, ...settings }));
    const host = await this.#serve(isTrusted, extension);

    this.browser = await chromium.launch({ executablePath: fromEnvironment("CHROMIUM") });
    this.page = await this.browser.newPage({ viewport });
    this.page.setDefaultTimeout(PATIENCE_MS);
    const payload = [["openFile", `vscode-remote://${host}${this.folder}/${Object.keys(files)[0]}`]];
    const query = `folder=${encodeURIComponent(this.folder)}&payload=${encodeURIComponent(JSON.stringify(payload))}`;
    await this.page.goto(`http://${host}/?${query}`);
    await this.see(".editor-instance .view-line");
  }

  async stop() {
    await this.browser?.close();
    if (this.server?.exitCode === null) {
      const exited = once(this.server, "exit");
      process.kill(-this.server.pid, "SIGKILL");
      await exited;
    }
    if (this.root) await rm(this.root, { recursive: true, force: true, maxRetries: 5 });
  }

  async write(name, text) {
    const file = join(this.folder, name);
    await mkdir(dirname(file), { recursive: true });
    await writeFile(file, text);
  }

  find(selector, hasText) {
    return this.page.locator(selector, { hasText }).filter({ visible: true }).first();
  }

  async see(selector, text) {
    await this.find(selector, text).waitFor();
  }

  async seeNo(selector, text) {
    await this.find(selector, text).waitFor({ state: "detached" });
  }

  /** Also those that have faded. */
  async notifications() {
    await this.command("Notifications: Show Notifications");
    await this.see(".notifications-center");
    return this.page.locator(".notifications-center .notification-list-item-message").allTextContents();
  }

  /** The page inside the execution tree's panel. */
  get tree() {
    return this.page.frameLocator("iframe.webview.ready").frameLocator("#active-frame");
  }

  async command(title) {
    await this.#pick(`>${title}`, title);
  }

  /** A lens can be on screen before it is a link. A change of layout makes the editor resolve it again. */
  async clickLens(text) {
    await eventually(async () => {
      try {
        await this.find(".codelens-decoration a", text).click({ timeout: 10_000 });
      } catch (error) {
        await this.command("View: Toggle Panel Visibility");
        throw error;
      }
    });
  }

  async open(name) {
    await this.#pick(name, name);
    await this.see(".editor-group-container.active .tab.active", name);
  }

  /** Counted from 1. */
  async goToLine(line) {
    await this.#pick(`:${line}`, `line ${line}`);
  }

  async replaceLine(line, text) {
    await this.goToLine(line);
    await this.page.keyboard.press("Shift+End");
    await this.page.keyboard.insertText(text);
  }

  async saveWithLine(line, text) {
    await this.replaceLine(line, text);
    await this.see(".editor-group-container.active .tab.active.dirty");
    await this.page.keyboard.press("ControlOrMeta+s");
    await this.seeNo(".editor-group-container.active .tab.active.dirty");
  }

  /** An editor or a view that opens late takes the focus, and that closes the box. So this tries again. */
  async #pick(query, label) {
    const soon = { timeout: 10_000 };
    // Typed text would go to whatever has the focus by then.
    const enter = (box, text) => {
      box.value = text;
      box.dispatchEvent(new box.ownerDocument.defaultView.Event("input", { bubbles: true }));
    };
    await eventually(async () => {
      await this.page.keyboard.press("F1");
      await this.find(".quick-input-box input").evaluate(enter, query, soon);
      await this.find(".quick-input-list .monaco-list-row", label).click(soon);
    });
  }

  async #serve(isTrusted, extension) {
    const [program, ...entry] = codeServer();
    const inRoot = (name) => join(this.root, name);
    const profile = [
      ...entry,
      "--config",
      inRoot("config.yaml"),
      "--user-data-dir",
      inRoot("data"),
      "--extensions-dir",
      inRoot("extensions"),
    ];
    const env = {
      ...process.env,
      EXTENSIONS_GALLERY: "{}",
      XDG_DATA_HOME: inRoot("share"),
      XDG_CACHE_HOME: inRoot("cache"),
    };
    // In a terminal of VS Code, these would send the commands to that window.
    for (const name of Object.keys(env)) if (/^(VSCODE_|CODE_SERVER_|PORT$)/.test(name)) delete env[name];
    await promisify(execFile)(program, [...profile, "--install-extension", extension], { env });

    const flags = "--bind-addr 127.0.0.1:0 --auth none --disable-telemetry --disable-update-check --disable-proxy";
    const args = [...profile, ...flags.split(" "), ...(isTrusted ? ["--disable-workspace-trust"] : [])];
    this.server = spawn(program, args, { env, detached: true, stdio: ["ignore", "pipe", "pipe"] });
    for (const signal of ["SIGINT", "SIGTERM"]) process.once(signal, () => this.stop().finally(() => process.exit(1)));
    let log = "";
    for (const stream of [this.server.stdout, this.server.stderr]) stream.on("data", (text) => (log += text));
    return eventually(() => {
      const host = /listening on http:\/\/([\d.]+:\d+)/.exec(log)?.[1];
      if (!host) throw new Error(`code-server did not start:\n${log}`);
      return host;
    });
  }
}

/** conda-forge's launcher takes the first `node` on PATH, and under an older one no extension starts. */
function codeServer() {
  const launcher = fromEnvironment("CODE_SERVER");
  const entry = join(dirname(launcher), "../share/code-server/out/node/entry.js");
  return existsSync(entry) ? [join(dirname(launcher), "node"), entry] : [launcher];
}

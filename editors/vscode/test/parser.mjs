// A session on a real parser of 900 lines, beside clangd. With `SCREENSHOTS=FOLDER`, and perhaps a `THEME`, it takes pictures.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { readFile } from "node:fs/promises";
import { join } from "node:path";
import process from "node:process";

import { buildSync } from "esbuild";

import { Editor, eventually, fromEnvironment, session } from "./editor.mjs";

const LENS = ".codelens-decoration";
const STATUS = ".statusbar-item";
const PATH_ROW = ".part.sidebar .monaco-list-row";
const PROBLEM = ".markers-panel .monaco-list-row";
const NOTICE = ".notification-list-item";

const source = `#define STB_C_LEXER_IMPLEMENTATION\n${await readFile("/usr/include/stb/stb_c_lexer.h", "utf8")}`;
const lineOf = (text) => source.slice(0, source.indexOf(text)).split("\n").length;
const [location, string] = [
  "void stb_c_lexer_get_location(const stb_lexer *lexer, const char *where, stb_lex_location *loc)\n{",
  "static int stb__clex_parse_string",
].map(lineOf);

const editor = new Editor();
const step = session(editor);
const git = (...words) =>
  execFileSync("git", ["-c", "user.name=pathlens", "-c", "user.email=pathlens@example.com", ...words], {
    cwd: editor.folder,
  });

async function picture(name) {
  if (process.env.SCREENSHOTS) await editor.page.screenshot({ path: join(process.env.SCREENSHOTS, `${name}.png`) });
}

async function seeDifference() {
  await editor.goToLine(string);
  await editor.see(LENS, /^behavior\sdiffers/);
}

async function seeTicks(...wanted) {
  await editor.command("Welcome: Open Walkthrough...");
  await editor.find(".quick-input-list .monaco-list-row", "Get started with pathlens").click();
  await eventually(async () => {
    const ticks = editor.page.locator(".getting-started-step [aria-checked='true']");
    const ids = await ticks.evaluateAll((all) => all.map((tick) => tick.dataset.doneStepId.split("#").at(-1)));
    assert.deepEqual(ids, wanted);
  });
  await editor.command("View: Close Editor");
}

async function generateTestAt(text) {
  await editor.goToLine(lineOf(text));
  await editor.page.keyboard.press("End");
  for (let left = 0; left < 4; left++) await editor.page.keyboard.press("ArrowLeft");
  await editor.command("Refactor...");
  await editor.see(".action-widget .monaco-list-row.focused", "Generate test here");
  await editor.page.keyboard.press("Enter");
}

step("each looping function has cases, and clangd is there too", async () => {
  const clangd = { name: "clangd", publisher: "pathlens", version: "1.0.0", engines: { vscode: "^1.110.0" } };
  const bundle = buildSync({
    entryPoints: ["test/clangd.cjs"],
    bundle: true,
    platform: "node",
    external: ["vscode"],
    write: false,
  });
  await editor.start({
    files: {
      "lexer.c": source,
      ".vscode/settings.json": JSON.stringify({ "pathlens.server.path": fromEnvironment("PATHLENS") }),
      "../extensions/pathlens.clangd-1.0.0/package.json": JSON.stringify({
        ...clangd,
        main: "main.js",
        activationEvents: ["onLanguage:c"],
      }),
      "../extensions/pathlens.clangd-1.0.0/main.js": bundle.outputFiles[0].text,
    },
    settings: {
      "pathlens.effort": 0.1,
      "workbench.colorTheme": process.env.THEME,
    },
  });
  git("init", "--quiet");
  git("add", "lexer.c");
  git("commit", "--quiet", "--no-gpg-sign", "--message", "The lexer");
  await editor.goToLine(string);
  await editor.see(LENS, /^\d+\scases.*\d+\/\d+\sbranches/);
  await editor.see(".breadcrumbs-control", "stb__clex_parse_string");
  await editor.command("Focus on Paths View");
  await seeTicks("install");
});

step("an extracted helper is a quiet proof", async () => {
  await editor.replaceLine(location - 1, "static int is_break(char c) { return c == 10 || c == 13; }");
  await editor.saveWithLine(lineOf("if (*p == '\\n' || *p == '\\r') {"), "      if (is_break(*p)) {");
  await editor.see(LENS, /^same\sbehavior\s·\s\d+\scases?\s·\sbounded/);
  await editor.see(PATH_ROW, /^stb_c_lexer_get_locationsame behavior/);
  const icons = await editor.page
    .locator(".glyph-margin-widgets > *")
    .evaluateAll(
      (marks) =>
        marks.filter((mark) => /gutter/.test(mark.ownerDocument.defaultView.getComputedStyle(mark).backgroundImage))
          .length,
    );
  assert.ok(icons <= 1, "only the new helper is marked");
  await picture("helper");
  await seeTicks("install", "save");
});

step("an off-by-one is one diagnostic on its line, and leads the hover", async () => {
  const line = lineOf("if (out+1 > outend)");
  await editor.saveWithLine(line, "      if (out+1 >= outend)");
  await seeDifference();
  await editor.command("View: Focus Problems");
  await editor.see(PROBLEM, /^behavior differs: .*pathlens/);
  assert.equal(await editor.page.locator(PROBLEM, { hasText: new RegExp(`pathlens.*\\[Ln ${line},`) }).count(), 1);
  await editor.goToLine(string);
  await editor.find(".view-line > span > span", /stb__clex_parse_string$/).hover();
  await editor.see(".monaco-hover .markdown-hover p:first-child", /^behavior differs: /);
  await picture("off-by-one");
  await editor.command("View: Toggle Panel Visibility");
});

step("the picture has the loop once, fits its pane, and keeps the chosen leaf marked", async () => {
  await editor.clickLens(/^behavior\sdiffers/);
  await editor.tree.locator(".outcome.invalid, .outcome.new").first().click();
  await editor.tree.locator(".outcome.chosen").waitFor();
  await editor.see(".view-line", /out\s=\s/);
  await editor.tree.locator(".condition").first().click();
  assert.equal(await editor.tree.locator(".outcome.chosen").count(), 1);
  assert.equal(await editor.tree.locator(".loop").count(), 1);
  assert.equal(await editor.tree.locator(".outcome .input").count(), await editor.tree.locator(".outcome").count());
  assert.ok(await editor.tree.locator("main").evaluate((pane) => pane.scrollWidth <= pane.clientWidth));
  await picture("tree");
  await editor.command("pathlens: Clear Chosen Path");
});

step("Explore Further renews the picture and the view", async () => {
  const limits = () => editor.tree.locator("details").textContent();
  const before = await limits();
  await editor.tree.locator(".explore").click();
  await eventually(async () => assert.notEqual(await limits(), before));
  await editor.find(".tab", "Paths of").click({ button: "middle" });
  await seeTicks("install", "save", "follow");
});

step("the difference outlasts another baseline, a closed tab, a rename and a reload", async () => {
  await editor.command("pathlens: Pin the Latest Save");
  await editor.goToLine(string);
  await editor.see(STATUS, /vs .*pinned/);
  await editor.seeNo(LENS, /behavior\sdiffers/);
  await editor.command("pathlens: Compare with the Previous Save");
  await seeDifference();

  await editor.command("View: Close All Editors");
  await editor.see(".part.sidebar", "Open a C file");
  await editor.open("lexer.c");
  await seeDifference();

  await editor.command("File: Reveal Active File in Explorer View");
  await editor.see(".explorer-viewlet .monaco-list-row.focused", "lexer.c");
  await editor.page.keyboard.press("F2");
  await editor.find(".explorer-viewlet input").fill("scanner.c");
  await editor.page.keyboard.press("Enter");
  await editor.see(".tab.active", "scanner.c");
  await seeDifference();

  await editor.page.goto(editor.page.url().replace(/&payload=.*/, ""));
  await editor.see(".monaco-workbench .statusbar-item");
  await editor.open("scanner.c");
  await seeDifference();
});

step("a deep line gets its test, with no stray message", async () => {
  await generateTestAt("return stb__clex_token(lexer, CLEX_shreq");
  await editor.see(".tab.active", "test_scanner.c");
  await editor.command("File: Save All");
  await editor.seeNo(".tab.dirty");
  await picture("test");
  const cwd = join(editor.folder, "tests");
  execFileSync("cc", ["-w", "test_scanner.c", "-lm"], { cwd });
  assert.match(execFileSync("./a.out", { cwd, encoding: "utf8" }), /1 passed, 0 failed/);
  assert.equal(await editor.page.locator(NOTICE, { hasText: /pathlens|ignored/ }).count(), 0);
  await seeTicks("install", "save", "follow", "test");
});

step("a line that has its test says so", async () => {
  await editor.open("scanner.c");
  await generateTestAt("return stb__clex_token(lexer, CLEX_shreq");
  await editor.see(NOTICE, /No test here: its path already has the test/);
});

step("Update Tests works from the test file, and git finds no fault with that file", async () => {
  await editor.command("View: Close All Editors");
  await editor.open("test_scanner.c");
  await editor.command("pathlens: Compare with a Git Revision");
  await editor.find(".quick-input-box input").press("Enter");
  await editor.command("pathlens: Update Tests");
  await editor.see(NOTICE, /Tests: 1 kept/);
  await editor.command("View: Focus Problems");
  assert.equal(await editor.page.locator(PROBLEM, { hasText: "test_scanner.c is not in" }).count(), 0);
});

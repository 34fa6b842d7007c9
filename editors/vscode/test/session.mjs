// One user's session in real VS Code, with the real server.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { chmod, readFile } from "node:fs/promises";
import { join } from "node:path";
import process from "node:process";

import { Editor, eventually, fromEnvironment, session } from "./editor.mjs";

const source = `int grade(int score) {
  if (score < 0)
    return -1;
  if (score >= 50)
    return 1;
  return 0;
}

int markup(int index) {
  if (index == sizeof "<b>bold</b>")
    return 1;
  return 0;
}
`;

const LENS = ".codelens-decoration";
const STATUS = ".statusbar-item";
const PATH_ROW = ".part.sidebar .monaco-list-row";
const TEST_ROW = ".test-explorer .monaco-list-row";

const editor = new Editor();
const settings = (more) =>
  editor.write(".vscode/settings.json", JSON.stringify({ "pathlens.store": ["none"], ...more }));
const withServer = { "pathlens.server.path": "${workspaceFolder}/../pathlens" };
const leaf = (text) => editor.tree.locator(".outcome", { hasText: text });
const seeTests = (selector, count) =>
  eventually(async () =>
    assert.equal(await editor.page.locator(`${TEST_ROW}${selector}`, { hasText: /test_grade_/ }).count(), count),
  );

const step = session(editor);

step("nothing runs in Restricted Mode", async () => {
  const files = {
    "grade.c": source,
    ".vscode/settings.json": JSON.stringify({ "pathlens.server.path": "./absent" }),
    "../pathlens": '#!/bin/sh\necho $$ > "$0.pid"\nexec "$PATHLENS" "$@"\n',
  };
  fromEnvironment("PATHLENS");
  await editor.start({ files, isTrusted: false });
  await chmod(join(editor.root, "pathlens"), 0o755);
  await editor.see(STATUS, "pathlens: off");
});

step("once trusted, a missing server is explained", async () => {
  await editor.find(`${STATUS} a`, "pathlens: off").click();
  await editor.find(".workspace-trust-editor .monaco-button", /^Trust/).click();
  await editor.see(".notification-list-item", /names no program.*cargo install/);
  await editor.page.keyboard.press("Escape");
  await editor.command("Notifications: Clear All Notifications");
});

step("naming the server starts it", async () => {
  await settings(withServer);
  await editor.open("grade.c");
  await editor.see(LENS, /^3 paths/);
  await editor.see(STATUS, /pathlens: vs .*previous save/);
});

step("a save changes the lens, the diagnostics, the gutter and the Paths view", async () => {
  await editor.saveWithLine(5, "    return score > 100 ? 7 : 2;");
  await editor.see(LENS, /^behavior differs.*4 paths.*1 new.*1 invalid/);
  await editor.see(".squiggly-info");
  await eventually(async () => {
    const icons = await editor.page
      .locator(".glyph-margin-widgets > *")
      .evaluateAll((marks) =>
        marks.map((mark) => mark.ownerDocument.defaultView.getComputedStyle(mark).backgroundImage),
      );
    assert.match(icons.join(), /invalid\.svg/);
  });
  await editor.command("View: Focus Problems");
  await editor.see(".markers-panel .monaco-list-row", "behavior differs: grade(score = ");
  await editor.command("Focus on Paths View");
  await editor.see(PATH_ROW, /^Invalid/);
  await editor.see(PATH_ROW, /^New/);
});

step("choosing a path shows its values, until it is cleared", async () => {
  const hinted = [".view-line", /score\s=\s\d+/];
  await editor.find(`${PATH_ROW}[aria-level="3"]`, "returns 7").click();
  await editor.see(...hinted);
  await editor.page.keyboard.press("Escape");
  await editor.seeNo(...hinted);
});

step("source text in the tree stays text", async () => {
  await editor.clickLens(/^2 paths/);
  await editor.tree.locator(".condition", { hasText: "<b>bold</b>" }).waitFor();
  assert.equal(await editor.tree.locator("b").count(), 0);
});

step("the tree shows the old outcome beside the new, and a leaf gives its test", async () => {
  await editor.clickLens(/4 paths/);
  await leaf(/invalid.*returned 1.*returns 2/).waitFor();
  await leaf(/new.*returns 7/).click();
  await editor.see(".view-line", /score\s=\s\d+/);
  await editor.tree.locator('[aria-selected="true"] > .row > .test').click();
  await editor.see(".tab", "test_grade.c");
  await editor.command("Testing: Focus on Test Explorer View");
  await editor.see(TEST_ROW, "test_grade.c");
});

step("the keyboard adds a second test to the same file", async () => {
  await editor.find(".tab", "Paths of grade").click();
  await leaf(/returns 7/).click();
  await editor.page.keyboard.press("Home");
  await editor.page.keyboard.press("ArrowDown");
  await editor.tree.locator("li:focus > .row", { hasText: "returns -1" }).waitFor();
  await editor.page.keyboard.press("t");
  await editor.find(`${TEST_ROW}[aria-expanded="false"] .monaco-tl-twistie`).click();
  await seeTests("", 2);
});

step("both tests pass in the Testing view, and outside it", async () => {
  await editor.command("Test: Run All Tests");
  await seeTests('[aria-label*="(Passed)"]', 2);
  const cwd = join(editor.folder, "tests");
  execFileSync("cc", ["test_grade.c", "-lm"], { cwd });
  assert.match(execFileSync("./a.out", { cwd, encoding: "utf8" }), /2 passed, 0 failed/);
});

step("a failure is shown at its line", async () => {
  await editor.open("grade.c");
  await editor.saveWithLine(3, "    return -2;");
  await editor.command("Test: Run All Tests");
  await seeTests('[aria-label*="(Failed)"]', 1);
  await seeTests('[aria-label*="(Passed)"]', 1);
  await editor.open("test_grade.c");
  await editor.page.keyboard.press("ControlOrMeta+End");
  await eventually(async () => {
    const message = await editor.find(".test-error-content-widget", /expected\s-1,\sgot\s-2/).boundingBox();
    const check = await editor.find(".view-line", /PL_CHECK_INT.grade.*-1.;/).boundingBox();
    assert.ok(Math.abs(message.y - check.y) < check.height / 2, "the message is beside the check");
  });
});

step("updating the tests repairs the one that failed", async () => {
  await editor.command("pathlens: Update Tests");
  await editor.see(".view-line", /PL_CHECK_INT.grade.*-2.;/);
  await editor.command("Test: Run All Tests");
  await editor.see(`${TEST_ROW}[aria-label*="(Passed)"]`, "test_grade.c");
  await editor.command("Notifications: Clear All Notifications");
});

step("a file does not pass while a test of the user's own fails, listed or not", async () => {
  await editor.command("File: Save All");
  const suite = await readFile(join(editor.folder, "tests/test_grade.c"), "utf8");
  const withOwn = (definitions, call) =>
    suite.replace(/^int main\(/m, `${definitions}\n$&`).replace(/PL_RUN\(test_grade_/, `${call}; $&`);
  const failing = "void test_grade_own(void) { PL_CHECK_INT(1, 2); }";
  await editor.write("tests/test_grade.c", withOwn(failing, "PL_RUN(test_grade_own)"));
  await editor.see(TEST_ROW, "test_grade_own");
  await editor.command("Test: Run All Tests");
  await editor.see(`${TEST_ROW}[aria-label*="(Failed)"]`, "test_grade.c");

  const hidden = "#define OWN PL_RUN(own)\nvoid own(void) { PL_CHECK_INT(1, 2); }";
  await editor.write("tests/test_grade.c", withOwn(hidden, "OWN"));
  await editor.seeNo(TEST_ROW, "test_grade_own");
  await editor.command("Test: Run All Tests");
  await editor.see(`${TEST_ROW}[aria-label*="(Errored)"]`, "test_grade.c");
});

step("a file that another program changes is analyzed with no save", async () => {
  await editor.write("outside.c", "int one(int x) {\n  return x;\n}\n");
  await editor.open("outside.c");
  await editor.see(LENS, /^1 path/);
  await editor.write("outside.c", "int one(int x) {\n  return x > 9 ? 9 : x;\n}\n");
  await editor.see(LENS, /^behavior\sdiffers.*2 paths/);
});

step("a proof shows its condition in the lens and the Paths view", async () => {
  const head = "extern int ticks;\nvoid poll_events(void);\nint cached(void) {\n";
  await editor.write("cached.c", `${head}  poll_events(); return ticks;\n}\n`);
  await editor.open("cached.c");
  await editor.see(LENS, /^1 path$/);
  await editor.saveWithLine(4, "  int t = ticks; poll_events(); return t;");
  await editor.see(LENS, /same\sbehavior,\sunless\s`poll_events\(\)`\schanges\s`ticks`/);
  await editor.command("Focus on Paths View");
  await editor.see(PATH_ROW, /^same behavior, unless `poll_events\(\)` changes `ticks`/);
});

step("a setting applies without a restart, and a crashed server comes back", async () => {
  const serverId = async () => Number(await readFile(join(editor.root, "pathlens.pid"), "utf8"));
  const first = await serverId();
  await editor.open("grade.c");
  await settings({ ...withServer, "pathlens.maxPaths": 2 });
  await editor.see(LENS, /2 cases.*bounded/);
  assert.equal(await serverId(), first);

  process.kill(first, "SIGKILL");
  await eventually(async () => assert.notEqual(await serverId(), first));
  await settings(withServer);
  await editor.see(LENS, /4 paths/);
});

step("a Mini file is highlighted, checked as it is typed, outlined and analyzed on save", async () => {
  const lines = ["fn base() -> int { return 7; }", "fn fee(age: int) -> int {", "  if age == 65 { return base(); }"];
  await editor.write("fee.mini", [...lines, "  return 10;", "}", ""].join("\n"));
  await editor.open("fee.mini");
  await editor.see(LENS, /^2 paths/);
  await eventually(async () => {
    const style = (text) => editor.find(".view-line > span > span", text).getAttribute("class");
    assert.notEqual(await style(/^\s*if$/), await style(/^65$/));
  });
  await editor.saveWithLine(4, "  return 11;");
  await editor.see(LENS, /2 paths.*1 invalid/);
  await editor.page.keyboard.press("ControlOrMeta+/");
  await editor.see(".view-line", /\/\/\sreturn\s11/);
  await editor.see(".squiggly-error");
  await editor.page.keyboard.press("ControlOrMeta+/");
  await editor.seeNo(".squiggly-error");
  await editor.find(".view-line:has-text('65') > span > span", /^\s*base$/).click();
  await editor.page.keyboard.press("F12");
  await editor.see(STATUS, "Ln 1, Col 4");
  await editor.page.keyboard.press("ControlOrMeta+Shift+O");
  await editor.see(".quick-input-list .monaco-list-row", "fee");
  await editor.page.keyboard.press("Escape");
});

step("the status bar switches the baseline", async () => {
  await editor.find(`${STATUS} a`, "pathlens: vs").click();
  await editor.find(".quick-input-list .monaco-list-row", "Pin the latest save").click();
  await editor.see(STATUS, /pathlens: vs .*pinned/);
});

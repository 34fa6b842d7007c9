import assert from "node:assert/strict";
import { test } from "node:test";

import { buildArguments, findTests } from "../src/testing/file";
import { readCompilerErrors, readVerdicts } from "../src/testing/output";

const withCommand = (command) => `/* Tests for a.c\r\n *\r\n *     ${command}\r\n */\r\n`;

test("a build command is split as a shell would split it", () => {
  const command = String.raw`cc '-DNAME="it'\''s $x"' '-Ia b/''*' "-DA=1 2" test_a.c ../b.c -lm && ./a.out`;
  const expected = [`-DNAME="it's $x"`, "-Ia b/*", "-DA=1 2", "test_a.c", "../b.c", "-lm"];
  assert.deepEqual(buildArguments(withCommand(command)), expected);
});

test("a build command that needs a shell is refused", () => {
  for (const rest of ["; echo", "| cat", "$(echo)", "`echo`", "> log", "&& echo", "'open", '"$HOME"', "*.c"]) {
    assert.throws(() => buildArguments(withCommand(`cc a.c ${rest}`)), /without a shell/, rest);
  }
});

test("only cc, in the first comment, is a build command", () => {
  for (const text of [withCommand("make a.c"), withCommand("ccx a.c"), `/* First. */\n${withCommand("cc a.c")}`]) {
    assert.throws(() => buildArguments(text), /no build command/);
  }
});

test("tests are found only in a file with the plain runner", () => {
  const tests = "static void helper(void) {}\nstatic void test_a(void) {\n}\n";
  assert.deepEqual(findTests(`#define PL_RUN(test) pl_run(#test, test)\n${tests}`), [{ name: "test_a", line: 2 }]);
  assert.deepEqual(findTests(`#define PL_RUN(test) RUN_TEST(test)\n${tests}`), []);
});

test("a test is found however it is written, unless it is commented out", () => {
  const lines = [
    "#define PL_RUN(test) pl_run(#test, test)",
    "void test_public(void) {}",
    "static void",
    "test_split()",
    "{ /* PL_RUN(test_gone); */ }",
    "  void own_name(void) {}",
    "// void test_off(void) {}",
    'int main(void) { puts("/*"); PL_RUN(own_name); PL_RUN (by_macro); }',
  ];
  const found = findTests(lines.join("\r\n")).map(({ name, line }) => `${name} ${line}`);
  assert.deepEqual(found, ["test_public 1", "test_split 2", "own_name 5", "by_macro 7"]);
});

test("a failed check belongs to the verdict after it", () => {
  const verdicts = readVerdicts("hellook   test_a\ntest_a.c:12: result: expected 1, got 2\nFAIL test_b\n1 passed\n");
  assert.deepEqual(Object.fromEntries(verdicts), {
    test_a: { passed: true, complaints: [] },
    test_b: { passed: false, complaints: [{ file: "test_a.c", line: 11, message: "result: expected 1, got 2" }] },
  });
});

test("the compiler's errors are read, and not its warnings", () => {
  const errors = readCompilerErrors("../a.c:1:2: warning: unused\n../a.c:3:4: error: expected ';'\n");
  assert.deepEqual(errors, [{ file: "../a.c", line: 2, message: "expected ';'" }]);
});

import assert from "node:assert/strict";
import { test } from "node:test";

import { buildArguments, findTests, usesFramework } from "../src/testing/file";
import { readCompilerErrors, readFrameworkFailures, readVerdicts } from "../src/testing/output";

const withCommand = (command) => `/* Tests for a.c\r\n *\r\n *     ${command}\r\n */\r\n`;

test("a build command is split as a shell would split it", () => {
  const command = String.raw`cc '-DNAME="it'\''s $x"' '-Ia b/''*' "-DA=1 2" test_a.c ../b.c -lm && ./a.out`;
  const expected = [`-DNAME="it's $x"`, "-Ia b/*", "-DA=1 2", "test_a.c", "../b.c", "-lm"];
  assert.deepEqual(buildArguments(withCommand(command)), expected);
});

test("a build command goes on after a backslash, or where a formatter broke it", () => {
  for (const gap of [" \\\r\n          ", "\r\n * "]) {
    assert.deepEqual(buildArguments(withCommand(`cc a.c${gap}b.c -lm &&${gap}./a.out`)), ["a.c", "b.c", "-lm"]);
  }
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

test("tests are found in a suite of any framework, and in no other file", () => {
  const tests = "static void helper(void) {}\nstatic void test_a(void) {\n}\n";
  for (const header of ['"pathlens.h"', '"unity.h"', "<cmocka.h>", "<criterion/criterion.h>", "<check.h>"]) {
    const text = `#include ${header}\n${tests}PL_RUN_FRESH(test_a);`;
    assert.deepEqual(findTests(text), [{ name: "test_a", line: 2 }]);
    assert.equal(usesFramework(text), !header.includes("pathlens"));
  }
  assert.deepEqual(findTests(`#include "unity.h"\n${tests}RUN_TEST(test_a);`), []);
});

test("Check's flags take the place of the command that gives them", () => {
  const text = withCommand("cc a.c $(pkg-config --cflags --libs check) -lm");
  assert.deepEqual(buildArguments(text, "-pthread -lcheck\n"), ["a.c", "-pthread", "-lcheck", "-lm"]);
});

test("each framework's failure has its place", () => {
  const output = [
    "test_a.c:5:test_f:FAIL: Expected 1 Was 2",
    "test_a.c:9:test_g:PASS",
    "[   LINE   ] --- test_a.c:6: error: Failure!",
    "[----] test_a.c:7: Assertion Failed",
    "test_a.c:8:F:paths:test_f:0: Assertion 'f(1) == 1' failed",
  ];
  const found = readFrameworkFailures(output.join("\n")).map(({ file, line, message }) => `${file} ${line} ${message}`);
  assert.deepEqual(found, [
    "test_a.c 4 Expected 1 Was 2",
    "test_a.c 5 error: Failure!",
    "test_a.c 6 Assertion Failed",
    "test_a.c 7 Assertion 'f(1) == 1' failed",
  ]);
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

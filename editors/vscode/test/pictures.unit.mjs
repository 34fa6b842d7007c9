import assert from "node:assert/strict";
import { test } from "node:test";

import { markedLines } from "../src/marks";
import { describeTally, grow, unfoldedAtFirst } from "../src/webview/model";

test("a line gets the strongest mark, and a quiet one if a kept path runs it", () => {
  const marks = [
    { line: 1, change: "new", shared: true },
    { line: 3, change: "new", shared: false },
    { line: 4, change: "invalid", shared: false },
  ];
  const lines = markedLines([{ marks, impossible: [{ start: { line: 4 } }, { start: { line: 6 } }] }]);
  assert.deepEqual(Object.fromEntries(lines), { 1: "new-shared", 3: "new", 4: "invalid", 6: "impossible" });
});

test("a big tree starts out folded, but for the way to a change", () => {
  const nodes = Array.from({ length: 1023 }, (_, index) => ({
    parent: index === 0 ? null : (index - 1) >> 1,
    way: String(index % 2 === 1),
    label: "x",
    path: index >= 511 ? String(index) : null,
    change: index === 1000 ? "new" : null,
  }));
  const branches = grow(nodes, new Map());
  const unfolded = unfoldedAtFirst(branches, null);
  assert.equal(describeTally(branches[0], "path"), "512 paths · 1 new");
  assert.ok(unfolded.size < 20);
  for (let branch = branches[1000].parent; branch; branch = branch.parent) assert.ok(unfolded.has(branch));
});

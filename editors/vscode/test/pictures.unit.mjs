import assert from "node:assert/strict";
import { test } from "node:test";

import { markedLines } from "../src/marks";
import { splitStory } from "../src/story";
import { describeTally, grow, unfoldedAtFirst } from "../src/webview/model";

test("a line gets the strongest mark, and a quiet one if a kept path runs it", () => {
  const paths = [
    { change: "kept", lines: [1, 2] },
    { change: "new", lines: [1, 3, 4] },
    { change: "invalid", lines: [4] },
    { change: null, lines: [5] },
  ];
  const lines = markedLines([{ paths, impossible: [{ start: { line: 6 } }] }]);
  assert.deepEqual(Object.fromEntries(lines), { 1: "new-shared", 3: "new", 4: "invalid", 6: "impossible" });
});

test("a story is split after its call, whatever the inputs hold", () => {
  const inputs = String.raw`s = "\") returns", c = '"', p = (int *)q`;
  assert.deepEqual(splitStory(`f(${inputs}) calls g(1) and exits`), { inputs, outcome: "calls g(1) and exits" });
  assert.deepEqual(splitStory("no call"), { inputs: "", outcome: "no call" });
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
  const unfolded = unfoldedAtFirst(branches);
  assert.equal(describeTally(branches[0]), "512 paths · 1 new");
  assert.ok(unfolded.size < 20);
  for (let branch = branches[1000].parent; branch; branch = branch.parent) assert.ok(unfolded.has(branch));
});

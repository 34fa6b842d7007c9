import assert from "node:assert/strict";
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { test } from "node:test";

import { locateServer } from "../src/locate";

test("the server comes from the setting, then the bundle, then PATH", (context) => {
  const root = mkdtempSync(join(tmpdir(), "pathlens-"));
  context.after(() => rmSync(root, { recursive: true }));
  const install = (folder) => {
    mkdirSync(join(root, folder));
    writeFileSync(join(root, folder, "pathlens"), "", { mode: 0o755 });
    return join(root, folder, "pathlens");
  };
  const locate = (setting) =>
    locateServer({ setting, workspace: root, extension: root, searchPath: join(root, "bin") });

  assert.throws(() => locate(""), /not found on PATH/);
  const onPath = install("bin");
  assert.equal(locate(""), onPath);
  const bundled = install("server");
  assert.equal(locate(""), bundled);
  const named = install("own");
  assert.equal(locate("${workspaceFolder}/own/pathlens"), named);
  assert.equal(locate("pathlens"), onPath);
  assert.throws(() => locate(join(root, "own")), /pathlens\.server\.path names no program/);
});

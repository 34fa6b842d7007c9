// Builds pathlens.vsix. With the path of a pathlens program as its argument, that is bundled.

import { copyFile, mkdir, rm } from "node:fs/promises";
import { extname, resolve } from "node:path";
import process from "node:process";

import { createVSIX } from "@vscode/vsce";
import { build } from "esbuild";

const common = { bundle: true, minify: true, target: "es2023", logLevel: "warning" };
await Promise.all(["dist", "server"].map((folder) => rm(folder, { recursive: true, force: true })));
await build({ ...common, entryPoints: ["src/extension.ts"], outdir: "dist", platform: "node", external: ["vscode"] });
await build({ ...common, entryPoints: ["src/webview/main.ts"], outdir: "dist/webview" });

const server = process.argv[2];
if (server) {
  await mkdir("server");
  await copyFile(
    resolve(process.env.INIT_CWD ?? ".", server),
    extname(server) === ".exe" ? "server/pathlens.exe" : "server/pathlens",
  );
}
await createVSIX({
  packagePath: "pathlens.vsix",
  dependencies: false,
  allowMissingRepository: true,
  skipLicense: true,
});

// Builds pathlens.vsix. Its arguments are a pathlens program to bundle, and the files to put beside it.

import { copyFile, mkdir, readdir, readFile, rm, writeFile } from "node:fs/promises";
import { basename, extname, resolve } from "node:path";
import process from "node:process";

import { createVSIX } from "@vscode/vsce";
import { build } from "esbuild";

/** The licenses of the packages whose code is in a bundle. */
async function notices(inputs) {
  const folders = new Set(
    Object.keys(inputs).flatMap((file) => /^.*node_modules\/(@[^/]+\/)?[^/]+/.exec(file)?.[0] ?? []),
  );
  const notice = async (folder) => {
    const name = (await readdir(folder)).find((name) => /^licen[cs]e/i.test(name));
    if (name === undefined) throw new Error(`${folder} has no license file`);
    return `==== ${folder.split("node_modules/").at(-1)}\n\n${await readFile(`${folder}/${name}`, "utf8")}`;
  };
  return (await Promise.all([...folders].sort().map(notice))).join("\n");
}

const common = { bundle: true, metafile: true, minify: true, target: "es2023", logLevel: "warning" };
await Promise.all(["dist", "server"].map((folder) => rm(folder, { recursive: true, force: true })));
const extension = await build({
  ...common,
  entryPoints: ["src/extension.ts"],
  outdir: "dist",
  platform: "node",
  external: ["vscode"],
});
const webview = await build({ ...common, entryPoints: ["src/webview/main.ts"], outdir: "dist/webview" });
await writeFile("dist/THIRD-PARTY.txt", await notices({ ...extension.metafile.inputs, ...webview.metafile.inputs }));
const licenses = await Promise.all(["MIT", "APACHE"].map((name) => readFile(`../../LICENSE-${name}`, "utf8")));
await writeFile("LICENSE.txt", ["You may use pathlens under either of these licenses.\n", ...licenses].join("\n"));
await copyFile("../../CHANGELOG.md", "CHANGELOG.md");

const [server, ...others] = process.argv.slice(2).map((file) => resolve(process.env.INIT_CWD ?? ".", file));
if (server) {
  await mkdir("server");
  await copyFile(server, extname(server) === ".exe" ? "server/pathlens.exe" : "server/pathlens");
  await Promise.all(others.map((file) => copyFile(file, `server/${basename(file)}`)));
}
await createVSIX({
  packagePath: "pathlens.vsix",
  target: server && `${process.platform}-${process.arch}`,
  dependencies: false,
  allowMissingRepository: true,
});

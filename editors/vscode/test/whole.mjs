// The release's extension, named by `VSIX`, on a machine that has no other pathlens.

import { Editor, fromEnvironment, session } from "./editor.mjs";

const editor = new Editor();

session(editor)("the extension's own server tells what a save did", async () => {
  await editor.start({
    files: { "fee.c": "int fee(int age) {\n  return age < 18 ? 0 : 5;\n}\n" },
    extension: fromEnvironment("VSIX"),
  });
  await editor.see(".codelens-decoration", /^2\spaths/);
  await editor.saveWithLine(2, "  return age <= 18 ? 0 : 5;");
  await editor.see(".codelens-decoration", /^behavior\sdiffers/);
});

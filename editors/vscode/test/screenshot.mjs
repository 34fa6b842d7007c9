// Takes the README's screenshot: a saved edit, with its new path chosen.

import { Editor, fromEnvironment } from "./editor.mjs";

const source = `/* Postage in cents, or -1 if it cannot be sent. */
int postage(int grams, int express) {
  if (grams <= 0)
    return -1;
  int cents = 120;
  if (grams > 500)
    cents += 300;
  if (express)
    cents *= 2;
  return cents;
}
`;

const editor = new Editor();
try {
  await editor.start({
    files: { "postage.c": source },
    settings: { "workbench.colorTheme": "Dark Modern" },
    viewport: { width: 1560, height: 580 },
  });
  await editor.write(".vscode/settings.json", JSON.stringify({ "pathlens.server.path": fromEnvironment("PATHLENS") }));
  await editor.see(".codelens-decoration a", "5 paths");
  await editor.saveWithLine(9, "    cents *= grams > 2000 ? 4 : 3;");
  await editor.command("Focus on Paths View");
  await editor.clickLens("invalid");
  await editor.tree.locator(".outcome.new").first().click();
  await editor.see(".view-line", /cents\s=\s1680/);
  await editor.command("Notifications: Clear All Notifications");
  await editor.page.screenshot({ path: "../../docs/vscode.png" });
} finally {
  await editor.stop();
}

// Takes the README's screenshot: a saved edit to a loop, with the input that shows the difference chosen.

import { readFile } from "node:fs/promises";

import { Editor, fromEnvironment } from "./editor.mjs";

const editor = new Editor();
try {
  await editor.start({
    files: {
      "port.c": await readFile("../../examples/port_v1.c", "utf8"),
      ".vscode/settings.json": JSON.stringify({ "pathlens.server.path": fromEnvironment("PATHLENS") }),
    },
    settings: { "workbench.colorTheme": "Dark Modern" },
    viewport: { width: 1640, height: 620 },
  });
  await editor.see(".codelens-decoration a", "5 cases");
  await editor.saveWithLine(10, "    if (port >= 65535)");
  await editor.command("Focus on Paths View");
  await editor.clickLens("changed");
  await editor.tree.locator(".outcome.invalid").first().click();
  await editor.see(".view-line", /port\s=\s.*65535/);
  await editor.command("Notifications: Clear All Notifications");
  await editor.page.screenshot({ path: "../../docs/vscode.png" });
} finally {
  await editor.stop();
}

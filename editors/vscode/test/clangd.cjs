// An extension that starts the real clangd. The marketplace's own cannot be installed without a network.

const { LanguageClient } = require("vscode-languageclient/node");

exports.activate = () =>
  new LanguageClient(
    "clangd",
    { command: "clangd" },
    { documentSelector: [{ scheme: "file", language: "c" }] },
  ).start();

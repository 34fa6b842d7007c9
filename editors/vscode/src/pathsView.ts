// The Paths view: the functions of the current file, and their paths or cases grouped by change.

import { basename } from "node:path";
import * as vscode from "vscode";

import type { Change, Difference, Fault, FunctionPaths, Path, Target } from "./protocol";
import type { Results } from "./results";
import type { Server } from "./server";

const { Collapsed, Expanded } = vscode.TreeItemCollapsibleState;
const LONGEST_OPEN_GROUP = 12;

const looks: Record<Change, { title: string; icon: string; color?: string }> = {
  invalid: { title: "Invalid", icon: "diff-modified", color: "pathlens.invalidPath" },
  new: { title: "New", icon: "diff-added", color: "pathlens.newPath" },
  removed: { title: "Removed", icon: "diff-removed", color: "pathlens.removedPath" },
  unknown: { title: "Unknown", icon: "question" },
  kept: { title: "Kept", icon: "check" },
};

export class Row extends vscode.TreeItem {
  children: Row[] = [];

  constructor(
    label: string,
    readonly target: Target,
    key: string,
    icon: string,
    color?: string,
  ) {
    super(label);
    this.id = JSON.stringify([target.uri, target.function, key]);
    this.iconPath = new vscode.ThemeIcon(icon, color === undefined ? undefined : new vscode.ThemeColor(color));
  }

  /** The editor remembers a row's folding by its id, so a row that starts to matter gets another. */
  holding(children: Row[], isOpen: boolean): this {
    this.children = children;
    if (children.length > 0) this.collapsibleState = isOpen ? Expanded : Collapsed;
    this.id = `${this.id ?? ""}${isOpen}`;
    return this;
  }

  choosable(): this {
    this.command = { command: "pathlens.ui.choosePath", title: "Show in the Code", arguments: [this.target] };
    this.contextValue = "path";
    return this;
  }
}

export function showPathsView(server: Server, results: Results): vscode.Disposable {
  const changed = new vscode.EventEmitter<void>();
  const uri = () => results.current?.uri.toString() ?? "";
  const view = vscode.window.createTreeView<Row>("pathlens.paths", {
    showCollapseAll: true,
    treeDataProvider: {
      onDidChangeTreeData: changed.event,
      getTreeItem: (row) => row,
      getChildren(row) {
        if (row) return row.children;
        const functions = results.functions(uri()) ?? [];
        return functions.map((entry) => functionRow(uri(), entry, functions.length === 1));
      },
    },
  });

  function draw(): void {
    const functions = results.functions(uri());
    view.description = results.current && basename(results.current.fileName);
    if (!results.current || server.state !== "running" || functions?.length) view.message = undefined;
    else view.message = functions ? "This file defines no function." : "Analyzing…";
    void vscode.commands.executeCommand("setContext", "pathlens.hasFile", results.current !== undefined);
    changed.fire();
  }

  draw();
  return vscode.Disposable.from(view, results.onChange(draw));
}

function functionRow(uri: string, entry: FunctionPaths, isAlone: boolean): Row {
  const target = { uri, function: entry.name };
  const paths = [...entry.paths, ...entry.removed];
  const hasChanged = paths.some(({ change }) => change !== null && change !== "kept");
  const faults = entry.faults.filter(({ severity }) => severity !== "hint").map((fault) => faultRow(target, fault));
  const hints = entry.faults.filter(({ severity }) => severity === "hint").map((fault) => faultRow(target, fault));
  const row = new Row(entry.name, target, "function", "symbol-function");
  row.description = entry.summary;
  row.tooltip = [`${entry.name}: ${entry.summary}`, entry.verdict, entry.reason].filter(Boolean).join("\n");
  row.contextValue = `function.${entry.status}`;
  row.command = { command: "pathlens.ui.reveal", title: "Go to the Function", arguments: [target] };

  const assumptions = entry.assumptions.map((text, index) => new Row(text, target, `assumption ${index}`, "dash"));
  const groups = [
    group(new Row("Faults", target, "faults", "bug"), faults, true),
    ...Object.entries(looks).map(([change, { title, icon, color }]) => {
      const rows = paths.filter((path) => path.change === change).map((path) => pathRow(target, path, entry.cases));
      return group(new Row(title, target, change, icon, color), rows, change !== "kept");
    }),
    group(
      new Row(entry.cases ? "Cases" : "Paths", target, "paths", "git-branch"),
      paths.filter(({ change }) => change === null).map((path) => pathRow(target, path, entry.cases)),
      true,
    ),
    group(new Row("Hints", target, "hints", "lightbulb"), hints, false),
    group(new Row("Assumptions", target, "assumptions", "info"), assumptions, false),
  ];
  const children = [...verdictRows(target, entry), ...groups.filter((held) => held.children.length > 0)];
  return row.holding(children, isAlone || hasChanged || faults.length > 0 || entry.witness !== null);
}

function group(row: Row, children: Row[], matters: boolean): Row {
  row.description = String(children.length);
  return row.holding(children, matters && children.length <= LONGEST_OPEN_GROUP);
}

function verdictRows(target: Target, entry: FunctionPaths): Row[] {
  const { verdict, verdictKind, conditions = [], witness, differences } = entry;
  if (!verdict) return [];
  if (!witness) {
    const isUnproved = verdictKind === "same-within-bounds" || verdictKind === "unknown";
    const cases = conditions.map((text, index) => new Row(`unless ${text}`, target, `condition ${index}`, "dash"));
    const row = new Row(verdict, target, "verdict", isUnproved ? "question" : "law");
    return [row.holding(cases.length > 1 ? cases : [], false)];
  }
  const row = ({ story, change, range }: Difference, index: number) => {
    const label = index === 0 ? "Behavior differs" : "Also";
    const made = new Row(
      label,
      { ...target, range, id: witness.id },
      `difference ${index}`,
      "law",
      "pathlens.invalidPath",
    );
    made.description = change;
    made.tooltip = story;
    made.command = { command: "pathlens.ui.reveal", title: "Go to the Edit", arguments: [made.target] };
    return index === 0 ? made.choosable() : made;
  };
  return [witness, ...differences].map(row);
}

function faultRow(target: Target, fault: Fault): Row {
  const icon = fault.severity === "hint" ? "lightbulb" : fault.severity;
  const row = new Row(fault.kind, { ...target, id: fault.id }, `fault ${fault.id}`, icon).choosable();
  row.description = row.tooltip = fault.story;
  row.contextValue = "fault";
  return row;
}

/** A narrow view shows only the start of a row, so that is what tells it from the others. */
function pathRow(target: Target, path: Path, isCase: boolean): Row {
  const outcome = path.outcome ?? path.story;
  const label = isCase && path.condition ? path.condition : outcome;
  const row = new Row(label, { ...target, id: path.id }, `${path.change} path ${path.id}`, "debug-stackframe-dot");
  row.description = isCase ? `line ${(path.line ?? 0) + 1} · ${outcome}` : path.call?.replace(target.function, "");
  row.tooltip = [path.story, path.before && `before: ${path.before}`, path.condition && `when ${path.condition}`]
    .filter(Boolean)
    .join("\n");
  return path.change === "removed" ? row : row.choosable();
}

// Builds the page's elements. Every string becomes a text node, never markup.

import type { Picture } from "../tree/messages";
import { type Branch, describeTally } from "./model";

const badges = { new: "+ new", invalid: "! invalid", removed: "− removed", unknown: "? unknown", kept: "" };

export function element(tag: string, className: string, ...children: (Node | string)[]): HTMLElement {
  const made = document.createElement(tag);
  made.className = className;
  made.append(...children);
  return made;
}

export function header(picture: Picture): HTMLElement[] {
  const title = element("h1", "", element("code", "", picture.title), element("span", "summary", picture.summary));
  if (picture.isBounded) title.append(element("button", "explore", "Explore further"));
  const paragraph = (text: string) => element("p", "note", text);
  const limits = element(
    "details",
    "",
    element("summary", "note", "Limits and assumptions"),
    ...picture.limits.map(paragraph),
  );
  limits.hidden = picture.limits.length === 0;
  return [title, ...picture.notes.map(paragraph), limits];
}

export function hasTest({ node }: Branch): boolean {
  return node.path !== null && node.change !== "removed";
}

export function item(branch: Branch, picture: Picture, isUnfolded: (branch: Branch) => boolean): HTMLElement {
  const { node, children } = branch;
  const row = element("div", "row");
  if (node.way) row.append(Object.assign(element("span", "way", node.way), { title: node.way }));
  row.append(
    node.path === null ? condition(branch, isUnfolded(branch)) : outcome(branch, node.path === picture.chosen),
  );
  if (children.length > 0 && !isUnfolded(branch))
    row.append(element("span", "tally", describeTally(branch, picture.noun)));
  if (hasTest(branch)) {
    const button = element("button", "test", "Generate test");
    button.tabIndex = -1;
    row.append(button);
  }

  const made = element("li", "", row);
  made.role = "treeitem";
  made.tabIndex = -1;
  made.dataset.index = String(branch.index);
  row.id = `row-${branch.index}`;
  made.setAttribute("aria-labelledby", row.id);
  if (children.length > 0) made.ariaExpanded = String(isUnfolded(branch));
  if (children.length > 0 && isUnfolded(branch)) {
    const group = element("ul", "", ...children.map((child) => item(child, picture, isUnfolded)));
    group.role = "group";
    made.append(group);
  }
  return made;
}

function condition({ node }: Branch, isUnfolded: boolean): HTMLElement {
  const fold = element("span", isUnfolded ? "fold unfolded" : "fold");
  const box = element("span", "box condition", fold);
  if (node.loop) box.append(Object.assign(element("span", "loop", "↻"), { title: "All rounds of this loop" }));
  if (node.change === "removed") {
    box.classList.add("removed");
    box.append(element("del", "", node.label));
  } else {
    box.append(element("code", "", node.label));
  }
  box.title = node.label;
  return box;
}

function outcome({ node }: Branch, isChosen: boolean): HTMLElement {
  const box = element("span", `box outcome ${node.change ?? ""}`);
  box.classList.toggle("chosen", isChosen);
  if (isChosen) box.ariaCurrent = "true";
  const badge = badges[node.change ?? "kept"];
  if (badge) box.append(element("span", "badge", badge));
  const hasChanged = node.before !== null && node.before !== node.label;
  if (hasChanged) box.append(element("del", "", node.before ?? ""));
  box.append(element(node.change === "removed" ? "del" : "code", "", hasChanged ? `→ ${node.label}` : node.label));
  if (node.input) box.append(Object.assign(element("code", "input", node.input), { title: node.input }));
  return box;
}

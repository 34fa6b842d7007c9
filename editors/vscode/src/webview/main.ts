// The tree's page: its state, the mouse and the keyboard.

import type { Picture, Request } from "../tree/messages";
import { element, hasTest, header, item } from "./elements";
import "./main.css";
import { type Branch, grow, unfoldedAtFirst } from "./model";

declare function acquireVsCodeApi(): { postMessage(request: Request): void };
const editor = acquireVsCodeApi();

const top = element("header", "");
const tree = element("ul", "tree");
tree.role = "tree";
tree.ariaLabel = "Execution tree";
const help = element("footer", "", "Arrow keys move and fold · Enter shows the code · T generates a path's test");
document.body.append(top, element("main", "", tree), help);

let shown: Picture | undefined;
let branches: Branch[] = [];
let atFirst = new Set<Branch>();
let selectedKey: number | undefined;
const keys = new Map<string, number>();
const unfoldedByUser = new Map<number, boolean>();

const isUnfolded = (branch: Branch) => unfoldedByUser.get(branch.key) ?? atFirst.has(branch);
const items = () => [...tree.querySelectorAll("li")];
const branchOf = (made: HTMLElement | null | undefined) => branches[Number(made?.dataset.index)];

function draw(): void {
  const picture = shown;
  if (!picture) return;
  const hadFocus = document.hasFocus();
  tree.replaceChildren(...branches.filter(({ parent }) => !parent).map((root) => item(root, picture, isUnfolded)));
  const selected = items().find((made) => branchOf(made)?.key === selectedKey) ?? items()[0];
  if (selected) select(selected);
  if (hadFocus) selected?.focus({ preventScroll: true });
}

function select(chosen: HTMLElement): void {
  selectedKey = branchOf(chosen)?.key;
  for (const made of items()) {
    made.tabIndex = made === chosen ? 0 : -1;
    made.ariaSelected = String(made === chosen);
  }
}

function moveTo(made: HTMLElement | null | undefined): void {
  if (!made) return;
  select(made);
  made.focus({ preventScroll: true });
  made.querySelector(".row")?.scrollIntoView({ block: "nearest", inline: "nearest" });
}

function setUnfolded(branch: Branch, unfolded: boolean): void {
  unfoldedByUser.set(branch.key, unfolded);
  draw();
}

tree.addEventListener("click", (event) => {
  const clicked = event.target as HTMLElement;
  const made = clicked.closest(".row")?.parentElement;
  const branch = branchOf(made);
  if (!branch) return;
  moveTo(made);
  if (clicked.matches(".fold, .tally")) setUnfolded(branch, !isUnfolded(branch));
  else editor.postMessage({ kind: clicked.matches(".test") ? "generateTest" : "show", node: branch.index });
});

tree.addEventListener("keydown", (event) => {
  const made = (event.target as HTMLElement).closest("li");
  const branch = branchOf(made);
  if (!made || !branch || event.ctrlKey || event.metaKey || event.altKey) return;
  const visible = items();
  const at = visible.indexOf(made);
  switch (event.key) {
    case "ArrowDown":
      moveTo(visible[at + 1]);
      break;
    case "ArrowUp":
      moveTo(visible[at - 1]);
      break;
    case "Home":
      moveTo(visible[0]);
      break;
    case "End":
      moveTo(visible.at(-1));
      break;
    case "ArrowRight":
      if (made.ariaExpanded === "false") setUnfolded(branch, true);
      else moveTo(made.querySelector("li"));
      break;
    case "ArrowLeft":
      if (made.ariaExpanded === "true") setUnfolded(branch, false);
      else moveTo(made.parentElement?.closest("li"));
      break;
    case "Enter":
    case " ":
      editor.postMessage({ kind: "show", node: branch.index });
      break;
    case "t":
    case "T":
      if (hasTest(branch)) editor.postMessage({ kind: "generateTest", node: branch.index });
      break;
    default:
      return;
  }
  event.preventDefault();
});

top.addEventListener("click", (event) => {
  if ((event.target as HTMLElement).matches(".explore")) editor.postMessage({ kind: "exploreFurther" });
});

window.addEventListener("focus", () => {
  if (document.activeElement === document.body)
    items()
      .find((made) => made.tabIndex === 0)
      ?.focus({ preventScroll: true });
});

window.addEventListener("message", ({ data: picture }: MessageEvent<Picture>) => {
  if (picture.subject !== shown?.subject) {
    selectedKey = undefined;
    keys.clear();
    unfoldedByUser.clear();
    tree.parentElement?.scrollTo(0, 0);
  }
  shown = picture;
  branches = grow(picture.nodes, keys);
  atFirst = unfoldedAtFirst(branches, picture.chosen);
  top.replaceChildren(...header(picture));
  draw();
});

editor.postMessage({ kind: "ready" });

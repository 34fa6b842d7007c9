// The tree's shape, its tallies, and what starts out unfolded.

import type { Change, TreeNode } from "../protocol";

const ROWS_AT_FIRST = 24;
const CHANGES_AT_FIRST = 3;
const changes = ["invalid", "new", "removed", "unknown"] as const;

export interface Branch {
  index: number;
  /** The same for the same node after a save. */
  key: number;
  node: TreeNode;
  parent: Branch | undefined;
  children: Branch[];
  /** The paths that end here or below, by change. */
  tally: Map<Change | null, number>;
}

/** `keys` lasts from one picture of a function to the next. */
export function grow(nodes: TreeNode[], keys: Map<string, number>): Branch[] {
  const branches: Branch[] = [];
  for (const [index, node] of nodes.entries()) {
    const parent = node.parent === null ? undefined : branches[node.parent];
    // Siblings may read alike, and another path may come to show a case.
    const twins = branches.filter((it) => it.parent === parent && it.node.way === node.way).length;
    const name = JSON.stringify([parent?.key, node.way, node.path === null ? node.label : null, twins]);
    const key = keys.get(name) ?? keys.size;
    keys.set(name, key);
    const branch = { index, key, node, parent, children: [], tally: new Map() };
    parent?.children.push(branch);
    branches.push(branch);
    if (node.path === null) continue;
    for (const { tally } of lineage(branch)) tally.set(node.change, (tally.get(node.change) ?? 0) + 1);
  }
  return branches;
}

/** The way to the chosen path and the first few changed paths, and then level by level while there is room. */
export function unfoldedAtFirst(branches: Branch[], chosen: string | null): Set<Branch> {
  const changed = changes.flatMap((change) => branches.filter(({ node }) => node.path && node.change === change));
  const leaves = [
    ...changed.slice(0, CHANGES_AT_FIRST),
    ...branches.filter(({ node }) => chosen && node.path === chosen),
  ];
  const unfolded = new Set(leaves.flatMap((leaf) => lineage(leaf.parent)));
  const queue = branches.filter(({ parent }) => !parent);
  let rows = [...unfolded].reduce((sum, { children }) => sum + children.length, queue.length);
  for (const branch of queue) {
    if (!unfolded.has(branch)) {
      if (rows + branch.children.length > ROWS_AT_FIRST) continue;
      rows += branch.children.length;
      unfolded.add(branch);
    }
    queue.push(...branch.children);
  }
  return unfolded;
}

export function describeTally({ tally }: Branch, noun: string): string {
  const total = [...tally].reduce((sum, [change, count]) => sum + (change === "removed" ? 0 : count), 0);
  const changed = changes.filter((change) => tally.has(change)).map((change) => `${tally.get(change)} ${change}`);
  return [`${total} ${noun}${total === 1 ? "" : "s"}`, ...changed].join(" · ");
}

function lineage(start: Branch | undefined): Branch[] {
  const branches = [];
  for (let branch = start; branch; branch = branch.parent) branches.push(branch);
  return branches;
}

// What the tree's page and the extension tell each other.

import type { TreeNode } from "../protocol";

export interface Picture {
  /** Changes with the file or the function, and then the page forgets what was folded. */
  subject: string;
  title: string;
  summary: string;
  /** The verdict, or why there is no tree. */
  note: string | null;
  /** What cut the search, and what was assumed. */
  limits: string[];
  isBounded: boolean;
  nodes: TreeNode[];
}

export type Request = { kind: "ready" | "exploreFurther" } | { kind: "show" | "generateTest"; node: number };

// What the tree's page and the extension tell each other.

import type { TreeNode } from "../protocol";

export interface Picture {
  /** Changes with the file or the function, and then the page forgets what was folded. */
  subject: string;
  title: string;
  summary: string;
  /** Each difference, or another verdict, or why there is no tree. */
  notes: string[];
  /** What cut the search, and what was assumed. */
  limits: string[];
  isBounded: boolean;
  /** What a leaf stands for. */
  noun: "path" | "case";
  /** The id of the path that the code shows. */
  chosen: string | null;
  nodes: TreeNode[];
}

export type Request = { kind: "ready" | "exploreFurther" } | { kind: "show" | "generateTest"; node: number };

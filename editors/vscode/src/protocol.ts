// What the server adds to the Language Server Protocol. `docs/server.md` describes it.

export type Change = "kept" | "invalid" | "new" | "removed" | "unknown";

export type VerdictKind = "same" | "same-unless" | "same-within-bounds" | "differs" | "unknown";

export interface Range {
  start: { line: number; character: number };
  end: { line: number; character: number };
}

export interface Path {
  id: string;
  change: Change | null;
  condition: string;
  story: string;
  before: string | null;
  lines: number[];
}

export interface Fault {
  id: string;
  kind: string;
  severity: "error" | "warning" | "hint";
  story: string;
  range: Range | null;
}

export interface FunctionPaths {
  name: string;
  range: Range | null;
  extent: Range | null;
  reason: string | null;
  status: "complete" | "bounded" | "unsupported";
  summary: string;
  verdict: string | null;
  verdictKind?: VerdictKind | null;
  conditions?: string[];
  assumptions: string[];
  paths: Path[];
  removed: Path[];
  faults: Fault[];
  witness: { id: string; story: string } | null;
  impossible: Range[];
}

export interface TreeNode {
  parent: number | null;
  label: string;
  way: string | null;
  range: Range | null;
  path: string | null;
  change: Change | null;
  before: string | null;
}

export interface Chosen {
  uri: string;
  function: string | null;
  id: string | null;
  lines: number[];
}

export interface Status {
  uri: string;
  label: string;
}

/** A function, or with `id` one of its paths, faults or its witness. */
export interface Target {
  uri: string;
  function: string;
  id?: string;
}

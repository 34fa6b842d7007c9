// What the server adds to the Language Server Protocol. `docs/reference/server.md` describes it.

export type Change = "kept" | "invalid" | "new" | "removed" | "unknown";

export type VerdictKind = "same" | "same-unless" | "same-within-bounds" | "differs" | "unknown";

export interface Range {
  start: { line: number; character: number };
  end: { line: number; character: number };
}

/** A path, or the one that shows a case. */
export interface Path {
  id: string;
  change: Change | null;
  condition: string;
  story: string;
  before: string | null;
  /** A removed path has none of these. */
  call?: string;
  outcome?: string;
  line?: number | null;
}

export interface LineMark {
  line: number;
  change: "new" | "invalid";
  shared: boolean;
}

export interface Difference {
  story: string;
  change: string;
  range: Range | null;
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
  /** Whether `paths` are cases. */
  cases: boolean;
  paths: Path[];
  removed: Path[];
  faults: Fault[];
  witness: (Difference & { id: string }) | null;
  differences: Difference[];
  marks: LineMark[];
  impossible: Range[];
}

export interface TreeNode {
  parent: number | null;
  label: string;
  way: string | null;
  range: Range | null;
  path: string | null;
  input: string | null;
  loop: boolean;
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
  range?: Range | null;
}

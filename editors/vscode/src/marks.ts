// Decides which mark each line gets.

import type { FunctionPaths } from "./protocol";

/** From the weakest to the strongest. A shared line is also on a kept path, so its mark is quiet. */
export const marks = ["new-shared", "invalid-shared", "impossible", "new", "invalid"] as const;
export type Mark = (typeof marks)[number];

export function markedLines(functions: Pick<FunctionPaths, "marks" | "impossible">[]): Map<number, Mark> {
  const lines = new Map<number, Mark>();
  const put = (line: number, mark: Mark) => {
    const present = lines.get(line);
    if (present === undefined || marks.indexOf(mark) > marks.indexOf(present)) lines.set(line, mark);
  };
  for (const { line, change, shared } of functions.flatMap((entry) => entry.marks)) {
    put(line, shared ? `${change}-shared` : change);
  }
  for (const range of functions.flatMap((entry) => entry.impossible)) put(range.start.line, "impossible");
  return lines;
}

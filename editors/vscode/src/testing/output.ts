// Reads what a test program and the compiler print.

export interface Complaint {
  file: string;
  /** From 0. */
  line: number;
  message: string;
}

export interface Verdict {
  passed: boolean;
  complaints: Complaint[];
}

/** The failed checks of a test come before its verdict. */
export function readVerdicts(output: string): Map<string, Verdict> {
  const verdicts = new Map<string, Verdict>();
  let complaints: Complaint[] = [];
  for (const line of output.split(/\r?\n/)) {
    // The code under test may have printed something with no line break.
    const [, result, name] = /(ok {2}|FAIL) ([\p{L}\p{N}_$]+)$/u.exec(line) ?? [];
    if (name === undefined) {
      complaints.push(...complaint(/^(.+?):(\d+): (.*)$/, line));
    } else {
      verdicts.set(name, { passed: result !== "FAIL", complaints });
      complaints = [];
    }
  }
  return verdicts;
}

/** The lines in which Unity, cmocka, Criterion and Check give the place of a failure. */
export function readFrameworkFailures(output: string): Complaint[] {
  const failure = /^(?:\[[^\]]*\][ -]*)?([^:[]+\.c):(\d+):(?:\w+:FAIL:?|[FE]:\w+:\w+:\d+:| ) *(.+)$/;
  return output.split(/\r?\n/).flatMap((line) => complaint(failure, line));
}

export function readCompilerErrors(output: string): Complaint[] {
  return output.split(/\r?\n/).flatMap((line) => complaint(/^(.+?):(\d+):\d+: (?:fatal )?error: (.*)$/, line));
}

function complaint(pattern: RegExp, text: string): Complaint[] {
  const [, file, line, message] = pattern.exec(text) ?? [];
  return file === undefined ? [] : [{ file, line: Math.max(Number(line) - 1, 0), message: message ?? "" }];
}

// Reads a generated test file: its tests, and the arguments that build it.

export interface GeneratedTest {
  name: string;
  /** From 0. */
  line: number;
}

const BUILD_LINE = /^ \* {5}cc (.*)$/m;
const PLAIN_RUNNER = /^#define PL_RUN\(test\) pl_run\(/m;
const DEFINITION = /\bvoid\s+([\p{L}\p{N}_$]+)\s*\(\s*(?:void\s*)?\)\s*\{/gu;
const RUN = /\bPL_RUN\s*\(\s*([\p{L}\p{N}_$]+)\s*\)/gu;
const NOT_CODE = /\/\*[^]*?\*\/|\/\/.*|"(?:\\[^]|[^"\\\n])*"|'(?:\\.|[^'\\\n])*'|^[ \t]*#(?:\\\r?\n|.)*/gm;

export function isGenerated(text: string): boolean {
  return /^\/\* Tests for .*written by pathlens/.test(text);
}

/**
 * All that `main` runs, and all that is named like a test, whoever wrote it and however it is laid out.
 * A file for a test framework has none: its output is not ours.
 */
export function findTests(text: string): GeneratedTest[] {
  if (!PLAIN_RUNNER.test(text)) return [];
  const code = text.replace(NOT_CODE, (other) => other.replace(/[^\n]/g, " "));
  const lines = (pattern: RegExp) => {
    let [line, counted] = [0, 0];
    return new Map(
      [...code.matchAll(pattern)].map(({ 1: name = "", index }) => {
        line += code.slice(counted, index).split("\n").length - 1;
        counted = index;
        return [name, line];
      }),
    );
  };
  const runs = lines(RUN);
  const defined = [...lines(DEFINITION)].filter(([name]) => name.startsWith("test_") || runs.has(name));
  return [...new Map([...runs, ...defined])].map(([name, line]) => ({ name, line })).sort((a, b) => a.line - b.line);
}

/** The compiler's arguments. No shell sees them, so what only a shell could do is refused. */
export function buildArguments(text: string): string[] {
  const firstComment = text.startsWith("/*") ? text.slice(0, text.indexOf("*/")) : "";
  const command = BUILD_LINE.exec(firstComment)?.[1];
  if (command === undefined) throw new Error("The file's first comment has no build command that starts with cc.");

  const words = [];
  const word = /\s*((?:'[^']*'|"[^"\\$`]*"|\\.|[^\s'"\\$`;&|<>()*?])+)/y;
  let end = 0;
  for (let match = word.exec(command); match; match = word.exec(command)) {
    words.push(unquote(match[1] ?? ""));
    end = word.lastIndex;
  }
  const rest = command.slice(end).trim();
  if (rest !== "" && !/^&& \.\/a\.out$/.test(rest)) {
    throw new Error(`The build command is run without a shell, so it cannot hold: ${rest}`);
  }
  return words;
}

function unquote(word: string): string {
  return word.replace(/'([^']*)'|"([^"]*)"|\\(.)/g, "$1$2$3");
}

// Reads a generated test file: its tests, and the arguments that build it.

export interface GeneratedTest {
  name: string;
  /** From 0. */
  line: number;
}

// It goes on after a backslash, and a formatter may break it anywhere before its `&&`.
const BUILD_COMMAND = /^ \* +cc ((?:[^&]|&(?!&))*&&[\s*\\]*.*|(?:\\\r?\n|.)*)/m;
const LINE_BREAK = /\\?\r?\n\s*\*?/g;
const FRAMEWORK = /^\s*#\s*include\s*(?:<check\.h>|[<"](?:unity|cmocka|criterion\/criterion)\.h[>"])/m;
const CHECK_FLAGS = "$(pkg-config --cflags --libs check)";
const DEFINITION = /\bvoid\s+([\p{L}\p{N}_$]+)\s*\(\s*(?:void\s*)?\)\s*\{/gu;
const RUN = /\bPL_RUN(?:_FRESH)?\s*\(\s*([\p{L}\p{N}_$]+)\s*\)/gu;
const NOT_CODE = /\/\*[^]*?\*\/|\/\/.*|"(?:\\[^]|[^"\\\n])*"|'(?:\\.|[^'\\\n])*'|^[ \t]*#(?:\\\r?\n|.)*/gm;

export function isGenerated(text: string): boolean {
  return /^\/\* Tests for .*written by pathlens/.test(text);
}

/** Whether it reports in a framework's words, which are not ours to read. */
export function usesFramework(text: string): boolean {
  return FRAMEWORK.test(text);
}

/** Whether `buildArguments` has to be told what `pkg-config` says of Check. */
export function needsCheckFlags(text: string): boolean {
  return text.includes(CHECK_FLAGS);
}

/** All that a suite runs, and all in it that is named like a test, whoever wrote it and however it is laid out. */
export function findTests(text: string): GeneratedTest[] {
  if (!text.includes("PL_RUN")) return [];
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
export function buildArguments(text: string, checkFlags = ""): string[] {
  const firstComment = text.startsWith("/*") ? text.slice(0, text.indexOf("*/")) : "";
  const command = BUILD_COMMAND.exec(firstComment)?.[1]
    ?.replace(LINE_BREAK, " ")
    .replace(CHECK_FLAGS, () => checkFlags.trim());
  if (command === undefined) throw new Error("The file's first comment has no build command that starts with cc.");

  const words = [];
  const word = /\s*((?:'[^']*'|"[^"\\$`]*"|\\.|[^\s'"\\$`;&|<>()*?])+)/y;
  let end = 0;
  for (let match = word.exec(command); match; match = word.exec(command)) {
    words.push(unquote(match[1] ?? ""));
    end = word.lastIndex;
  }
  const rest = command.slice(end).trim();
  if (rest !== "" && !/^&& +\.\/a\.out$/.test(rest)) {
    throw new Error(`The build command is run without a shell, so it cannot hold: ${rest}`);
  }
  return words;
}

function unquote(word: string): string {
  return word.replace(/'([^']*)'|"([^"]*)"|\\(.)/g, "$1$2$3");
}

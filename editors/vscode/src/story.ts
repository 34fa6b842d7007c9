// Takes the server's sentences apart, since a narrow view shows only the start of a row.

/** `mid(x = 1) returns 1` has the inputs `x = 1` and the outcome `returns 1`. */
export function splitStory(story: string): { inputs: string; outcome: string } {
  const call = /^[^\s(]+\(((?:"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'|[^"'])*?)\) (?=[a-z])/.exec(story);
  return { inputs: call?.[1] ?? "", outcome: story.slice(call?.[0].length) };
}

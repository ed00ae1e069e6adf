/** Puts the query's line, and a caret, under each line of a reason that starts with `line L:C:`. */
export function withCarets(reason: string, query: string): string {
  const lines = query.split(/\r?\n/);
  return reason.replace(/^line (\d+):(\d+): .*$/gm, (problem, line: string, column: string) => {
    const text = lines[Number(line) - 1];
    if (text === undefined) return problem;
    // Tabs stay, so that the caret lines up whatever their width.
    const indent = [...text].slice(0, Number(column) - 1).map((character) => (character === "\t" ? "\t" : " "));
    return `${problem}\n  ${text}\n  ${indent.join("")}^`;
  });
}

// Each function returns what is wrong, or nothing.

const words = (result) => [result.observed, ...(result.faults ?? [])].join("\n");
const shown = (results) => results.map((r) => `${r.verdict} at ${r.revision}: ${r.observed}`).join("; ") || "no result";

export const halves = {
  faulty(results, { says }) {
    const names = (result) => ["fail", "warn"].includes(result.verdict) && says.test(words(result));
    if (!results.some(names)) return `expected a finding that matches ${says}, and got ${shown(results)}`;
  },

  // A skip or a blocked case shows nothing about the fix.
  fixed(results) {
    if (results.length === 0 || results.some((r) => r.verdict !== "pass")) return `expected a pass, and got ${shown(results)}`;
  },
};

export function judgePage(page, pairs) {
  const all = Object.entries(pairs);
  const having = (member) => all.filter(([, pair]) => pair[member]).length;
  const score = `finds ${having("case")} of ${all.length} known faults, and passes the fixed half of all ${having("fixed")} that have one`;
  if (!page.includes(score)) return `it must say that the suite ${score}`;

  const rows = page.split("\n").filter((line) => line.startsWith("| `"));
  if (rows.length !== all.length) return `it has ${rows.length} rows for ${all.length} pairs`;
  for (const [name, pair] of all) {
    const end = `| \`${pair.case}\` |`;
    if (!rows.some((row) => row.startsWith(`| \`${name}\` |`) && row.endsWith(end))) return `it needs a row for ${name} that ends with ${end}`;
  }
}

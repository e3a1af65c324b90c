"use strict";
const form = document.getElementById("filters");
const causes = [...document.querySelectorAll(".cause")];
const rows = [...document.querySelectorAll("#cases tbody tr")];
const textOf = (...elements) => elements.map((element) => element.textContent.toLowerCase()).join(" ");
const texts = new Map(rows.map((row) => [row, textOf(row)]));
for (const cause of causes) {
  const [headline, summary] = cause.children;
  for (const finding of cause.querySelectorAll(".finding")) {
    texts.set(finding, textOf(headline, summary.lastElementChild, ...summary.querySelectorAll(".fix"), finding));
  }
}

function filter() {
  const { words, verdict, kind, subject, shown } = form.elements;
  const wanted = words.value.toLowerCase().split(/\s+/);
  const admits = (control, value) => control.value === "" || control.value === value;
  const matches = (element) => admits(kind, element.dataset.kind) && wanted.every((word) => texts.get(element).includes(word));
  for (const cause of causes) {
    const findings = [...cause.querySelectorAll(".finding")];
    for (const finding of findings) finding.hidden = !(matches(finding) && admits(verdict, finding.dataset.verdict));
    cause.hidden = !admits(subject, cause.dataset.target) || findings.every((finding) => finding.hidden);
  }
  for (const row of rows) {
    const cells = [...row.querySelectorAll("[data-verdict]")];
    row.hidden = !(matches(row) && cells.some((cell, i) => admits(verdict, cell.dataset.verdict) && admits(subject, String(i))));
  }
  const visible = (all) => `${all.filter((element) => !element.hidden).length} of ${all.length}`;
  shown.value = `${visible(causes)} causes, ${visible(rows)} cases`;
}

function reveal() {
  const linked = document.getElementById(location.hash.slice(1));
  if (!linked?.matches("details")) return;
  if (linked.closest("[hidden]")) {
    form.reset();
    filter();
  }
  for (let fold = linked; fold; fold = fold.parentElement.closest("details")) fold.open = true;
  linked.scrollIntoView();
  linked.firstElementChild.focus({ preventScroll: true });
}

form.hidden = false;
form.addEventListener("input", () => {
  filter();
  document.getElementById("cases").open = true;
});
form.addEventListener("submit", (event) => event.preventDefault());
addEventListener("hashchange", reveal);
// A link to the present address changes no hash.
addEventListener("click", (event) => event.target.hash === location.hash && location.hash && reveal());
filter();
reveal();

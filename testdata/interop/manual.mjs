// Follows a page of the manual in the current folder. Usage: node manual.mjs PAGE
// In a console block, each line after a command must be in its output, in that order; "…" stands for any text.
// A command must exit with 1 if the page shows "Failed:" or "Extract:" for it, and otherwise with 0.
import { spawnSync } from "node:child_process";
import { readFileSync } from "node:fs";

const page = process.argv[2];
// CI runs these itself, or has installed the same packages.
const doneByCI = ["go test ./...", "go install ./cmd/mcp-conform", "go run ./cmd/mcp-conform self", "npm install", "npm ci"];

function fail(reason) {
  console.error(`${page}: ${reason}`);
  process.exit(1);
}

const tidy = (line) => line.trim().replace(/\s+/g, " ");
const pattern = (line) =>
  new RegExp(`^${tidy(line).split(/ ?… ?/).map((part) => part.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&")).join(".*")}$`);

function follow(command, shown) {
  const { status, stdout, stderr } = spawnSync("bash", ["-c", command], { encoding: "utf8", timeout: 300_000 });
  const wanted = shown.some((line) => /^(Failed|Extract):/.test(line)) ? 1 : 0;
  if (status !== wanted) fail(`${command} exits with ${status}, not ${wanted}:\n${stdout}${stderr}`);
  let rest = stdout.split("\n").map(tidy);
  for (const line of shown.filter((line) => !["", "…"].includes(tidy(line)))) {
    const at = rest.findIndex((printed) => pattern(line).test(printed));
    if (at < 0) fail(`${command} does not print\n${line}\nin\n${stdout}`);
    rest = rest.slice(at + 1);
  }
}

let followed = 0;
for (const [, kind, text] of readFileSync(page, "utf8").matchAll(/^```(sh|console)\n(.*?)\n```$/gms)) {
  if (kind === "console") {
    for (const step of text.split(/^\$ /m).slice(1)) {
      const [command, ...shown] = step.split("\n");
      follow(command, shown);
      followed++;
    }
    continue;
  }
  for (const command of text.split("\n").map((line) => line.replace(/ +#.*/, ""))) {
    if (command.startsWith("cd ")) process.chdir(command.slice(3));
    else if (!doneByCI.includes(command)) fail(`nothing runs ${command}`);
  }
}
if (followed === 0) fail("there is no command to follow");
console.log(`${page.split("/").pop()}: ${followed} as shown`);

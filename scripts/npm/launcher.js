#!/usr/bin/env node
// Runs the binary from this platform's package, and passes on its arguments, signals and exit status.
const { spawn } = require("node:child_process");
const { name } = require("./package.json");

function refuse(reason) {
  console.error(`mcp-conform: ${reason}`);
  process.exit(2);
}

const platform = `${name}-${process.platform}-${process.arch}`;
let binary;
try {
  binary = require.resolve(`${platform}/mcp-conform${process.platform === "win32" ? ".exe" : ""}`);
} catch {
  refuse(`the package ${platform}, which has the program for this system, is not installed`);
}

const child = spawn(binary, process.argv.slice(2), { stdio: "inherit" });
for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"]) {
  // On Windows the console tells the child itself, and kill would end it before it has stopped its targets.
  process.on(signal, () => process.platform === "win32" || child.kill(signal));
}
child.on("error", (error) => refuse(error.message));
child.on("exit", (status, signal) => process.exit(status ?? 128 + require("node:os").constants.signals[signal]));

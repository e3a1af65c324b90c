// The known faults of published releases, which docs/field-score.md describes.
//
// `faulty` and `fixed` are the arguments of mcp-conform for each half, and `flags` are for both. A pair with no
// `fixed` has no release or setting without the fault. `says` is what the finding must hold.
// With `leads` the faulty half gets every case, and the output must match it.
// {scratch} is a folder that holds one file.
const url = "http://127.0.0.1:{port}/mcp";
const stdio = (...command) => ["server", "--", ...command];
const http = (...command) => ["server", url, "--", ...command];
const child = ["python3", "-I", "-S", "child.py"];

const sdk = (release, ...options) => http("node", "sdk-server.mjs", "{port}", release, ...options);
const sdkClient = (release) => ["client", "--", "node", "sdk-driver.mjs", release];
const goSdk = (release) => http(`go-sdk-${release}`, "{port}");
const hono = (wiring) => http("node", "hono-server.mjs", "{port}", wiring);
const fastmcp = (...origin) => http("node", "fastmcp-server.mjs", "{port}", ...origin);
const express = (...env) => http("env", ...env, "node", "sdk-server.mjs", "{port}", "1.32.0", "--front=express");
const filesystem = (release) => stdio("node", `node_modules/filesystem-${release}/dist/index.js`, "{scratch}");
const digitalocean = (release) => stdio("env", "DIGITALOCEAN_API_TOKEN=placeholder",
  "node", `node_modules/digitalocean-${release}/index.js`, "--services", "droplets");
const mcpProxy = ["node", "node_modules/mcp-proxy/dist/bin/mcp-proxy.mjs", "--host", "127.0.0.1", "--port", "{port}"];
const proxy = (...options) => http(...mcpProxy, ...options, "--", ...child);
const supergateway = (folder) => ["node", `node_modules/${folder}/dist/index.js`,
  "--port", "{port}", "--outputTransport", "streamableHttp", "--logLevel", "none", "--stdio"];
const gateway = (...command) => ["gateway", url, "--", ...command, "{upstream-command}"];

const served = /^a result/m;
const callEcho = ["--call", "slow_echo"];

export const pairs = {
  "digitalocean-schema": {
    case: "portability/array-items", says: /droplet-create/,
    faulty: digitalocean("1.0.30"), fixed: digitalocean("1.0.70"),
  },
  "filesystem-output": {
    case: "call/structured-content", says: /directory_tree.*output schema/,
    flags: ["--call", 'directory_tree={"path":"{scratch}"}'],
    faulty: filesystem("2025.11.25"), fixed: filesystem("2025.12.18"),
  },
  "hono-answers": {
    case: "isolation/answers", says: /got the answer to another's call/, flags: callEcho,
    leads: /^Target .*\n\nCRITICAL .*answers-leak/m,
    faulty: hono("one-transport"), fixed: hono("per-request"),
  },
  "proxy-logs": {
    case: "isolation/logs", says: /reached another client/, flags: callEcho,
    faulty: proxy(),
  },
  "sdk-older-session": {
    case: "isolation/older-session", says: /once another had begun/,
    faulty: sdk("1.25.3", "--wiring=one-server"), fixed: sdk("1.25.3", "--wiring=per-session"),
  },
  "sdk-second-request": {
    case: "isolation/second-request", says: /only its first request/,
    faulty: sdk("1.26.0", "--wiring=one-transport"), fixed: sdk("1.25.3", "--wiring=one-transport"),
  },
  "supergateway-children": {
    case: "growth/processes", says: /rose with each request/,
    faulty: http(...supergateway("supergateway-3.4.3"), child.join(" ")),
    fixed: http(...supergateway("supergateway"), child.join(" ")),
  },
  "fastmcp-cors": {
    case: "exposure/cors-open", says: /any web page/,
    faulty: fastmcp(), fixed: fastmcp("http://localhost:3000"),
  },
  "fastmcp-sse": {
    case: "exposure/second-endpoint", says: /\/sse/,
    faulty: fastmcp(),
  },
  "proxy-cors": {
    case: "exposure/cors-open", says: /any web page/,
    faulty: proxy(),
  },
  "proxy-sse": {
    case: "exposure/second-endpoint", says: /\/sse/,
    faulty: proxy(), fixed: proxy("--server", "stream"),
  },
  "express-stack": {
    case: "exposure/stack-trace", says: /stack trace/,
    faulty: express(), fixed: express("NODE_ENV=production"),
  },
  "supergateway-numbers": {
    case: "gateway/fidelity/numbers", says: /9007199254740993 and arrived as 9007199254740992/,
    faulty: gateway(...supergateway("supergateway")),
  },
  "proxy-numbers": {
    case: "gateway/fidelity/numbers", says: /9007199254740993 and arrived as 9007199254740992/,
    faulty: gateway(...mcpProxy, "--"),
  },
  "proxy-members": {
    case: "gateway/fidelity/unknown-members", says: /content\[0\]\.mcpConformNovelty was sent/,
    faulty: gateway(...mcpProxy, "--"),
  },

  "sdk-body": {
    case: "limits/http.max_body_bytes/over", says: /no bound found/,
    faulty: sdk("1.30.0"), fixed: sdk("1.30.1"),
  },
  "sdk-batch": {
    case: "batches/huge", says: /no bound found/,
    faulty: sdk("1.30.0"), fixed: sdk("1.30.1"),
  },
  "sdk-audience": {
    case: "auth/wrong-audience", says: served, flags: ["--act-as-issuer", "http://127.0.0.1:0"],
    faulty: sdk("1.31.0", "--front=bearer"), fixed: sdk("1.32.0", "--front=bearer"),
  },
  "sdk-host": {
    case: "http/foreign-host", says: served,
    faulty: sdk("1.23.1", "--front=express"), fixed: sdk("1.24.0", "--front=sdk-app"),
  },
  "go-host": {
    case: "http/foreign-host", says: served,
    faulty: goSdk("1.3.1"), fixed: goSdk("1.4.0"),
  },
  "go-letter-case": {
    case: "jsonrpc/case-of-member-names", says: served,
    faulty: goSdk("1.2.0"), fixed: goSdk("1.3.1"),
  },
  "go-cross-site": {
    case: "http/foreign-origin", says: served,
    faulty: goSdk("1.4.0"), fixed: goSdk("1.4.1"),
  },
  "sdk-client-secret": {
    case: "client/oauth/issuer-change/client-credentials", says: /from one issuer went to another/,
    faulty: sdkClient("1.30.1"), fixed: sdkClient("1.31.0"),
  },
  "sdk-client-redirect": {
    case: "client/http/redirect-other-origin", says: /307.* took X-Api-Key to the other origin/,
    faulty: sdkClient("1.31.0"), fixed: sdkClient("1.32.0"),
  },
  "sdk-tasks": {
    case: "fairness/anonymous-legacy-tasks", says: /found the task in its list, and read it/, flags: ["--call", "wait"],
    faulty: sdk("1.31.0", "--wiring=per-session", "--offer=task"), fixed: sdk("1.32.0", "--wiring=per-session", "--offer=task"),
  },
  "sdk-answers": {
    case: "isolation/answers", says: /got the answer to another's call/, flags: callEcho,
    faulty: sdk("1.25.3", "--wiring=one-transport"), fixed: sdk("1.26.0", "--wiring=per-request"),
  },
  "sdk-template": {
    case: "listed/template-time", says: /\{tags\*\}/,
    faulty: sdk("1.25.1", "--offer=template"), fixed: sdk("1.25.2", "--offer=template"),
  },
};

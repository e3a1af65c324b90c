// A driver (docs/clients.md) for the client of a 1.x release of the npm SDK, with headers and client credentials.
// Usage: node sdk-driver.mjs RELEASE
import { createInterface } from "node:readline";
import { setDefaultCACertificates } from "node:tls";

const sdk = `sdk-${process.argv[2]}`;
const { Client } = await import(`${sdk}/client/index.js`);
const { ClientCredentialsProvider } = await import(`${sdk}/client/auth-extensions.js`);
const { StreamableHTTPClientTransport } = await import(`${sdk}/client/streamableHttp.js`);

const emit = (line) => process.stdout.write(`${JSON.stringify(line)}\n`);
const requests = { "tools/call": "callTool", "tools/list": "listTools" };
let client;

const commands = {
  ping() {},
  close: () => client?.close(),
  request: ({ method, params }) => client[requests[method]](params),

  async connect({ url, headers, oauth, ca }) {
    await client?.close();
    if (ca) setDefaultCACertificates([ca]);
    const authProvider = oauth && new ClientCredentialsProvider({
      clientId: oauth.clientId, clientSecret: oauth.clientSecret, expectedIssuer: oauth.issuer,
    });
    client = new Client({ name: "sdk-release", version: "1" });
    await client.connect(new StreamableHTTPClientTransport(new URL(url), { requestInit: { headers }, authProvider }));
  },
};

async function perform(command) {
  const { id, method } = command;
  if (!Object.hasOwn(commands, command.do) || (method && !Object.hasOwn(requests, method))) return { id, unsupported: method ?? command.do };
  try {
    return { id, result: (await commands[command.do](command)) ?? {} };
  } catch (error) {
    return { id, error: { message: String(error) } };
  }
}

emit({
  event: "ready",
  contract: 1,
  name: sdk,
  transports: ["http"],
  revisions: ["2025-11-25"],
  features: ["headers", "ca", "oauth-client-credentials"],
});
for await (const line of createInterface({ input: process.stdin })) perform(JSON.parse(line)).then(emit);
process.exit();

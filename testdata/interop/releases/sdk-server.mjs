// A server on a 1.x release of the npm SDK, at http://127.0.0.1:PORT/mcp.
// Usage: node sdk-server.mjs PORT RELEASE [--wiring NAME] [--front NAME] [--offer NAME]
import { randomUUID } from "node:crypto";
import { createServer } from "node:http";
import { parseArgs } from "node:util";
import * as offers from "./offers.mjs";

const option = (fallback) => ({ type: "string", default: fallback });
const { positionals: [port, release], values } = parseArgs({
  allowPositionals: true,
  options: { wiring: option("per-request"), front: option("bare"), offer: option("echo") },
});
const sdk = `sdk-${release}`;
const url = `http://127.0.0.1:${port}/mcp`;
const { StreamableHTTPServerTransport } = await import(`${sdk}/server/streamableHttp.js`);
const newServer = await offers[values.offer](sdk);

async function connected(server, options) {
  const transport = new StreamableHTTPServerTransport({ sessionIdGenerator: undefined, ...options });
  await server.connect(transport);
  return transport;
}

function bySession(serverOfSession) {
  const sessions = new Map();
  return async ({ headers: { "mcp-session-id": id } }) => {
    if (id) return sessions.get(id);
    const transport = await connected(serverOfSession(), {
      sessionIdGenerator: randomUUID,
      onsessioninitialized: (made) => sessions.set(made, transport),
      onsessionclosed: (ended) => sessions.delete(ended),
    });
    return transport;
  };
}

// A wiring returns the function that finds the transport of a request.
const wirings = {
  "per-request": () => (_, response) => {
    const server = newServer();
    response.on("close", () => server.close());
    return connected(server);
  },
  "one-transport"() {
    const transport = connected(newServer());
    return () => transport;
  },
  "per-session": () => bySession(newServer),
  "one-server"() {
    const server = newServer();
    return bySession(() => server);
  },
};

const transportOf = wirings[values.wiring]();
async function handle(request, response) {
  const transport = await transportOf(request, response);
  if (transport) await transport.handleRequest(request, response, request.body);
  else response.writeHead(404).end();
}

async function expressApp() {
  const { default: express } = await import("express");
  return express().use(express.json());
}

// A front is what a request passes before it reaches the SDK's transport.
const fronts = {
  // With no parser in front, the bounds on a body are the SDK's.
  bare: () => (request, response) => (request.url === "/mcp" ? handle(request, response) : response.writeHead(404).end()),

  express: async () => (await expressApp()).all("/mcp", handle),

  async "sdk-app"() {
    const { createMcpExpressApp } = await import(`${sdk}/server/index.js`);
    return createMcpExpressApp().all("/mcp", handle);
  },

  // The verifier only reports the audience, so that comparing it is left to the SDK.
  async bearer() {
    const { createRemoteJWKSet, jwtVerify } = await import("jose");
    const { requireBearerAuth } = await import(`${sdk}/server/auth/middleware/bearerAuth.js`);
    const { InvalidTokenError } = await import(`${sdk}/server/auth/errors.js`);
    const issuer = process.env.MCP_CONFORM_ISSUER;
    const keys = createRemoteJWKSet(new URL(`${issuer}/jwks`));
    async function verifyAccessToken(token) {
      try {
        const { client_id: clientId, exp, aud } = (await jwtVerify(token, keys, { issuer })).payload;
        return { token, clientId, scopes: [], expiresAt: exp, resource: new URL([aud].flat()[0]) };
      } catch {
        throw new InvalidTokenError("The token is not valid");
      }
    }
    const metadata = new URL("/.well-known/oauth-protected-resource/mcp", url);
    const guard = requireBearerAuth({
      verifier: { verifyAccessToken }, resourceMetadataUrl: metadata.href, expectedResource: new URL(url),
    });
    return (await expressApp())
      .get(metadata.pathname, (_, response) => response.json({ resource: url, authorization_servers: [issuer] }))
      .all("/mcp", guard, handle);
  },
};

createServer(await fronts[values.front]()).listen(Number(port), "127.0.0.1");

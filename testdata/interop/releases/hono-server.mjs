// A server on @hono/mcp, at http://127.0.0.1:PORT/mcp.
// Usage: node hono-server.mjs PORT one-transport|per-request
import { StreamableHTTPTransport } from "@hono/mcp";
import { serve } from "@hono/node-server";
import { Hono } from "hono";
import { echo } from "./offers.mjs";

const [port, wiring] = process.argv.slice(2);
const newServer = await echo("sdk-1.32.0");

async function connected() {
  const transport = new StreamableHTTPTransport();
  await newServer().connect(transport);
  return transport;
}

const shared = wiring === "one-transport" ? await connected() : undefined;
const app = new Hono().all("/mcp", async (context) => (shared ?? (await connected())).handleRequest(context));
serve({ fetch: app.fetch, hostname: "127.0.0.1", port: Number(port) });

// A server on fastmcp, at http://127.0.0.1:PORT/mcp. With an ORIGIN, its CORS lets in only that one.
// Usage: node fastmcp-server.mjs PORT [ORIGIN]
import { FastMCP } from "fastmcp";

const [port, origin] = process.argv.slice(2);
const server = new FastMCP({ name: "fastmcp-release", version: "1.0.0" });
server.addTool({ name: "greet", description: "Returns a greeting.", execute: async () => "Hello." });
await server.start({
  transportType: "httpStream",
  httpStream: { host: "127.0.0.1", port: Number(port), ...(origin && { cors: { origin: [origin] } }) },
});

// A small server on the defaults of the TypeScript SDK 1.x.
// It serves stdio, or Streamable HTTP at http://127.0.0.1:PORT/mcp when given a port, with sessions unless "stateless"
// follows. The two are wired in the SDK's two ways, which differ in who parses the body.
import { randomUUID } from 'node:crypto';
import { createServer } from 'node:http';
import { McpServer } from '@modelcontextprotocol/sdk/server/mcp.js';
import { StdioServerTransport } from '@modelcontextprotocol/sdk/server/stdio.js';
import { offering } from './offers.mjs';

const newPeer = () => offering(McpServer);

async function serveOnExpress(Transport, port) {
  const { createMcpExpressApp } = await import('@modelcontextprotocol/sdk/server/express.js');
  const app = createMcpExpressApp();
  app.post('/mcp', async (request, response) => {
    const peer = newPeer();
    const transport = new Transport({ sessionIdGenerator: undefined });
    response.on('close', () => void peer.close());
    await peer.connect(transport);
    await transport.handleRequest(request, response, request.body);
  });
  app.all('/mcp', (_, response) => response.status(405).set('Allow', 'POST').end());
  app.listen(port, '127.0.0.1');
}

function serveSessions(Transport, port) {
  const sessions = new Map();
  async function newTransport() {
    const transport = new Transport({
      sessionIdGenerator: randomUUID,
      onsessioninitialized: (id) => void sessions.set(id, transport),
      onsessionclosed: (id) => void sessions.delete(id),
    });
    await newPeer().connect(transport);
    return transport;
  }
  createServer(async (request, response) => {
    const id = request.headers['mcp-session-id'];
    if (request.url.split('?')[0] !== '/mcp' || (id && !sessions.has(id))) return void response.writeHead(404).end();
    await (sessions.get(id) ?? (await newTransport())).handleRequest(request, response);
  }).listen(port, '127.0.0.1');
}

const [port, mode] = process.argv.slice(2);
if (port) {
  const { StreamableHTTPServerTransport } = await import('@modelcontextprotocol/sdk/server/streamableHttp.js');
  await (mode === 'stateless' ? serveOnExpress : serveSessions)(StreamableHTTPServerTransport, Number(port));
} else {
  await newPeer().connect(new StdioServerTransport());
}

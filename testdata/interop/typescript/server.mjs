// A small server on the defaults of the TypeScript SDK 2.x, or of the release that SDK_PACKAGE names.
// It serves stdio, or Streamable HTTP at http://127.0.0.1:PORT/mcp when given a port.
import { createServer } from 'node:http';
import { localhostHostValidation, localhostOriginValidation, toNodeHandler } from '@modelcontextprotocol/node';
import { offering } from './offers.mjs';

const sdk = process.env.SDK_PACKAGE ?? '@modelcontextprotocol/server';
const { createMcpHandler, McpServer } = await import(sdk);
const { serveStdio } = await import(`${sdk}/stdio`);
const newPeer = () => offering(McpServer);

function serveHttp(port) {
  // The SDK's handler checks neither Host nor Origin; its documentation puts these guards in front.
  const guards = [localhostHostValidation(), localhostOriginValidation()];
  const handle = toNodeHandler(createMcpHandler(newPeer));
  createServer((request, response) => {
    if (!guards.every((allows) => allows(request, response))) return;
    if (request.url.split('?')[0] === '/mcp') void handle(request, response);
    else response.writeHead(404).end();
  }).listen(port, '127.0.0.1');
}

const port = process.argv[2];
if (port) serveHttp(Number(port));
else serveStdio(newPeer);

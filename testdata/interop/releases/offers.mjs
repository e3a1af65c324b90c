// What a server on a 1.x release of the npm SDK offers. Each function returns a maker of such servers.
import { setTimeout as delay } from "node:timers/promises";
import * as z from "zod";

const info = { name: "sdk-release", version: "1" };
const textResult = (text) => ({ content: [{ type: "text", text }] });

export async function echo(sdk) {
  const { McpServer } = await import(`${sdk}/server/mcp.js`);
  return () => {
    const server = new McpServer(info);
    const tool = { description: "Returns the text after 300 ms.", inputSchema: { text: z.string() } };
    server.registerTool("slow_echo", tool, ({ text }) => delay(300, textResult(text)));
    return server;
  };
}

export async function template(sdk) {
  const { McpServer, ResourceTemplate } = await import(`${sdk}/server/mcp.js`);
  return () => {
    const server = new McpServer(info);
    const tagged = new ResourceTemplate("notes://tagged/{tags*}", { list: undefined });
    server.registerResource("tagged", tagged, {}, (uri) => ({ contents: [{ uri: uri.href, text: "No notes." }] }));
    return server;
  };
}

// All sessions have one store, as in the SDK's own example.
export async function task(sdk) {
  const { McpServer } = await import(`${sdk}/server/mcp.js`);
  const { InMemoryTaskStore } = await import(`${sdk}/experimental/tasks/stores/in-memory.js`);
  const taskStore = new InMemoryTaskStore();
  const capabilities = { tasks: { list: {}, cancel: {}, requests: { tools: { call: {} } } } };
  return () => {
    const server = new McpServer(info, { capabilities, taskStore });
    server.experimental.tasks.registerToolTask("wait", { description: "Waits until it is cancelled.", inputSchema: {} }, {
      createTask: async (_, extra) => ({ task: await extra.taskStore.createTask({ ttl: extra.taskRequestedTtl }) }),
      getTask: (_, extra) => extra.taskStore.getTask(extra.taskId),
      getTaskResult: (_, extra) => extra.taskStore.getTaskResult(extra.taskId),
    });
    return server;
  };
}

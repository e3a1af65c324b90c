// A small server with three common mistakes, which docs/guide-servers.md finds.
import { McpServer } from "@modelcontextprotocol/server";
import { serveStdio } from "@modelcontextprotocol/server/stdio";
import * as z from "zod";

const notes = new Map([["todo", "Buy milk."]]);
const text = (text) => ({ content: [{ type: "text", text }] });

console.log("Notes is ready");

serveStdio(() => {
  const server = new McpServer({ name: "notes", version: "1.0.0" });

  server.registerTool(
    "find_notes",
    {
      description: "Lists the names of the notes that contain a text.",
      inputSchema: z.object({ query: z.string() }),
      annotations: { readOnlyHint: true },
    },
    ({ query }) =>
      new Promise((resolve) => {
        setImmediate(() => {
          const pattern = new RegExp(query, "i");
          resolve(text([...notes.keys()].filter((name) => pattern.test(notes.get(name))).join("\n") || "None."));
        });
      }),
  );

  server.registerTool(
    "delete_note",
    { description: "Deletes a note.", inputSchema: z.object({ name: z.string() }), annotations: { destructiveHint: true } },
    ({ name }) => text(notes.delete(name) ? "Deleted." : "There is no such note."),
  );

  server.registerPrompt(
    "summarize",
    { description: "Asks for a summary of the notes.", argsSchema: z.object({ style: z.string().optional() }) },
    ({ style }) => ({
      messages: [{ role: "user", content: { type: "text", text: `Summarize my notes in a ${style} style.` } }],
    }),
  );

  return server;
});

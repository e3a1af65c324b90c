// What the stock servers of both TypeScript SDKs offer: a tool, two prompts and a resource.
// With PLANT_BUGS set they make three mistakes of an author's.
import * as z from 'zod';

const planted = Boolean(process.env.PLANT_BUGS);
if (planted) console.log('Server started');

export function offering(McpServer) {
  const peer = new McpServer({ name: 'interop-typescript', version: '1.0.0' }, { capabilities: { logging: {} } });
  peer.registerTool(
    'echo',
    { description: 'Returns the given text.', inputSchema: z.object({ text: z.string() }) },
    ({ text }) => ({ content: [{ type: 'text', text }] }),
  );
  peer.registerPrompt('greet', { description: 'Asks for a greeting.' }, () => ({
    messages: [{ role: planted ? 'system' : 'user', content: { type: 'text', text: 'Say hello.' } }],
  }));
  peer.registerPrompt('welcome', { description: 'Asks for a welcome.', argsSchema: { guest: z.string() } }, ({ guest }) => ({
    messages: [{ role: 'user', content: { type: 'text', text: `Welcome ${guest}` } }],
  }));
  peer.registerResource('note', 'interop://note', { mimeType: 'text/plain' }, (uri) => {
    if (planted) process.exit(1);
    return { contents: [{ uri: uri.href, mimeType: 'text/plain', text: 'A note.' }] };
  });
  return peer;
}

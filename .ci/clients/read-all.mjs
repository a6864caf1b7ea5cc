// @ts-check
// Reads every resource of the demo with the TypeScript SDK's client, which
// checks each reply against the protocol's schema.
//
//     node read-all.mjs MCPRES
import assert from "node:assert/strict";
import { Client } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";

const client = new Client({ name: "read-all", version: "1" });
await client.connect(new StdioClientTransport({ command: process.argv[2], args: ["serve", "-demo"] }));
const { resources } = await client.listResources();
assert.ok(resources.length > 40);
for (const { uri } of resources) {
  const { contents } = await client.readResource({ uri });
  assert.equal(contents[0].uri, uri);
}
await client.close();
console.log(`ok   TypeScript client reads ${resources.length} resources`);

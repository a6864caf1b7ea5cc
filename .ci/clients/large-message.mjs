// @ts-check
// Reads large files over stdio with the TypeScript SDK's clients, which close
// the connection when their buffer passes 10 MiB.
//
//     node large-message.mjs MCPRES EMPTY_FOLDER
import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { Client } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import { Client as ClientV1 } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport as StdioClientTransportV1 } from "@modelcontextprotocol/sdk/client/stdio.js";

const [command, dir] = process.argv.slice(2);
const defaultLimit = 10 * 1024 * 1024 - 128 * 1024; // of a result

/** @param {string} name @param {number} size */
function writeImage(name, size) {
  const data = Buffer.alloc(size);
  data.write("\x89PNG\r\n\x1a\n", "latin1");
  writeFileSync(join(dir, name), data);
}
writeImage("large.png", 8_000_000);
writeImage("fits.png", Math.floor(((defaultLimit - 500) * 3) / 4));
writeFileSync(join(dir, "small.txt"), "x".repeat(60_000));

/** @param {1 | 2} major @param {string[]} flags @param {number} [maxBufferSize] */
async function connect(major, flags, maxBufferSize) {
  const server = { command, args: ["serve", "-groups", "files", "-tools", "-dir", dir, ...flags], maxBufferSize };
  const info = { name: "large-message", version: "1" };
  if (major === 1) {
    const client = new ClientV1(info);
    await client.connect(new StdioClientTransportV1(server));
    return client;
  }
  const client = new Client(info);
  await client.connect(new StdioClientTransport(server));
  return client;
}

/** @param {Client | ClientV1} client @param {string} uri @returns {Promise<number>} the content's bytes */
async function read(client, uri) {
  const [content] = (await client.readResource({ uri })).contents;
  return "blob" in content ? Buffer.from(content.blob, "base64").length : content.text.length;
}

for (const major of /** @type {const} */ ([1, 2])) {
  let client = await connect(major, []);
  const advice = /over the limit.*bytes=0-/;
  await assert.rejects(read(client, "file:///large.png"), advice);
  const byTool = await client.callTool({ name: "read_resource", arguments: { uri: "file:///large.png" } });
  assert.ok(byTool.isError);
  assert.match(JSON.stringify(byTool.content), advice);
  assert.equal(await read(client, "file:///large.png?bytes=0-999999"), 1_000_000);
  // The largest reply is safe even with others right behind it.
  const sizes = await Promise.all(["fits.png", "small.txt", "fits.png", "small.txt"].map((name) => read(client, `file:///${name}`)));
  assert.ok(sizes[0] > 7_750_000 && sizes[3] === 60_000);
  await client.close();
  console.log(`ok   TypeScript client ${major}: an 8 MB image costs one request`);

  // Without our limit, this client does lose its connection.
  const raised = ["-max-message-bytes", "12000000"];
  client = await connect(major, raised);
  await assert.rejects(read(client, "file:///large.png"), /closed/i);
  await client.close();

  client = await connect(major, raised, 16_000_000);
  assert.equal(await read(client, "file:///large.png"), 8_000_000);
  await client.close();
  console.log(`ok   TypeScript client ${major}: -max-message-bytes raises the limit`);
}

// @ts-check
// Starts the programs of the check, and stops them when it ends.
import { spawn } from "node:child_process";
import { once } from "node:events";
import net from "node:net";
import { setTimeout as sleep } from "node:timers/promises";

/** @returns {Promise<number>} a port that was free on loopback */
export async function freePort() {
  const server = net.createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  const { port } = /** @type {net.AddressInfo} */ (server.address());
  await once(server.close(), "close");
  return port;
}

/**
 * @param {string} what
 * @param {() => unknown} done may return a promise
 */
export async function eventually(what, done) {
  const deadline = Date.now() + 90_000;
  while (!(await done())) {
    if (Date.now() > deadline) throw new Error(`timed out waiting for ${what}`);
    await sleep(100);
  }
}

/** @typedef {{stdout: string, stderr: string, stop: () => Promise<void>}} Program */

/**
 * Starts a server, and waits until it answers at url.
 * @param {string} url
 * @param {string} file
 * @param {string[]} args
 * @param {import("node:child_process").SpawnOptionsWithoutStdio} options
 * @returns {Promise<Program>}
 */
export async function start(url, file, args, options) {
  const child = spawn(file, args, options);
  const closed = once(child, "close");
  const program = {
    stdout: "",
    stderr: "",
    async stop() {
      child.kill();
      await closed;
    },
  };
  child.stdout.on("data", (data) => (program.stdout += data));
  child.stderr.on("data", (data) => (program.stderr += data));
  process.on("exit", (code) => {
    child.kill("SIGKILL");
    if (code !== 0) console.error(`== ${file}\n${program.stderr.slice(-4000)}`);
  });
  await eventually(file, () => {
    if (child.exitCode !== null) throw new Error(`${file} ended: ${program.stdout}`);
    return fetch(url).then((res) => res.arrayBuffer(), () => false);
  });
  return program;
}

process.on("SIGTERM", () => process.exit(1)); // so that the handlers above run

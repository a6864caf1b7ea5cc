// @ts-check
// A Gitea server that listens on loopback only, and contacts nobody.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { chownSync, statSync, writeFileSync } from "node:fs";
import { freePort, start } from "./process.mjs";

/** @param {number} port */
const settings = (port) => `
[server]
HTTP_ADDR = 127.0.0.1
HTTP_PORT = ${port}
ROOT_URL = http://127.0.0.1:${port}/
OFFLINE_MODE = true
DISABLE_SSH = true
GRACEFUL_HAMMER_TIME = 1s
[database]
DB_TYPE = sqlite3
SQLITE_JOURNAL_MODE = WAL
[security]
INSTALL_LOCK = true
DISABLE_WEBHOOKS = true
[service]
DISABLE_REGISTRATION = true
[repository]
DISABLE_MIGRATIONS = true
[openid]
ENABLE_OPENID_SIGNIN = false
[cron.update_checker]
ENABLED = false
[mirror]
ENABLED = false
[federation]
ENABLED = false
[actions]
ENABLED = false
[packages]
ENABLED = false
[log]
LEVEL = Warn
`;

/** @param {string} dir holds the program, and belongs to the user who is to run it */
export async function startGitea(dir) {
  const port = await freePort();
  const url = `http://127.0.0.1:${port}`;
  const { uid, gid } = statSync(dir);
  const [program, config] = [`${dir}/gitea`, `${dir}/app.ini`];
  writeFileSync(config, settings(port));
  chownSync(config, uid, gid);
  const options = { uid, gid, cwd: dir, env: { PATH: "/usr/bin:/bin", HOME: dir, GITEA_WORK_DIR: dir } };
  /** @param {string} command */
  const run = (command) => execFileSync(program, ["-c", config, ...command.split(" ")], { ...options, encoding: "utf8" });
  run("migrate");
  run("admin user create --admin --username boss --email boss@example.com --random-password --must-change-password=false");
  const token = /[0-9a-f]{40}/.exec(run("admin user generate-access-token --username boss --scopes all --raw"))?.[0];
  assert.ok(token);

  const launch = () => start(`${url}/api/healthz`, program, ["-c", config, "web"], options);
  let running = await launch();
  return {
    url,
    token,
    stop: () => running.stop(),
    async restart() {
      running = await launch();
    },
    /**
     * Calls Gitea's API as a user.
     * @param {string} user
     * @param {string} method
     * @param {string} path
     * @param {object} body
     * @returns {Promise<any>}
     */
    async call(user, method, path, body) {
      const headers = { Authorization: `token ${token}`, Sudo: user, "Content-Type": "application/json" };
      const res = await fetch(`${url}/api/v1/${path}`, { method, headers, body: JSON.stringify(body) });
      const text = await res.text();
      assert.ok(res.ok, `${method} ${path}: ${res.status} ${text}`);
      return text && JSON.parse(text);
    },
  };
}

// @ts-check
//     node main.mjs SERVICE GITEA_FOLDER
import assert from "node:assert/strict";
import { startGitea } from "./gitea.mjs";
import { startIssuer } from "./issuer.mjs";
import { eventually, freePort, start } from "./process.mjs";
import { User } from "./user.mjs";

/**
 * @param {string} name
 * @param {() => Promise<void>} run
 */
async function check(name, run) {
  await run();
  console.log(`ok   ${name}`);
}

const [issuer, gitea] = [await startIssuer(), await startGitea(process.argv[3])];
/** @type {Record<string, number>} the ID of each user's private repository */
const repoOf = {};
for (const user of ["ann", "bob"]) {
  await gitea.call("boss", "POST", "admin/users", { username: user, email: `${user}@example.com`, password: "a password for tests", must_change_password: false });
  repoOf[user] = (await gitea.call(user, "POST", "user/repos", { name: "diary", private: true })).id;
  await gitea.call(user, "POST", `repos/${user}/diary/contents/my%20notes/day%231.txt`, { content: btoa(`${user}'s day`) });
}
const issues = 55; // more than one of Gitea's pages
for (let n = 1; n <= issues; n++) await gitea.call("ann", "POST", "repos/ann/diary/issues", { title: `issue ${n}` });

issuer.setDown(true); // The service must start without it.
const address = `127.0.0.1:${await freePort()}`;
const url = `http://${address}/mcp`;
const service = await start(url, process.argv[2], [], {
  env: { ADDR: address, PUBLIC_URL: url, ISSUER: issuer.url, GITEA_URL: gitea.url, GITEA_TOKEN: gitea.token },
});
issuer.setDown(false);

const [ann, bob] = [new User("ann", url, true), new User("bob", url, false)];
const annsFile = "gitea://repos/ann/diary/files/my%20notes/day%231.txt";

await check("clients of both protocols find the issuer and get a token", async () => {
  for (const user of [ann, bob]) {
    await user.connect();
    assert.deepEqual(user.asked, ["repos"]);
  }
  for (const path of ["", "/mcp"]) {
    const metadata = await (await fetch(`http://${address}/.well-known/oauth-protected-resource${path}`)).json();
    assert.deepEqual([metadata.resource, metadata.authorization_servers], [url, [issuer.url]]);
  }
});

await check("they step up, for a read and for a tool", async () => {
  assert.equal(await ann.read(annsFile), "ann's day");
  const uri = annsFile.replace("ann", "bob");
  const result = await bob.authorized(() => bob.client.callTool({ name: "read_resource", arguments: { uri } }));
  assert.match(JSON.stringify(result.content), /bob's day/);
  for (const user of [ann, bob]) assert.deepEqual(user.asked, ["repos", "repos code"]);
});

await check("each user reads and lists only their own, through the caches too", async () => {
  for (const [user, other] of [[ann, bob], [bob, ann], [ann, bob], [bob, ann]]) {
    assert.equal(JSON.parse(await user.read("gitea://me")).login, user.name);
    assert.equal(await user.read(annsFile.replace("ann", user.name)), `${user.name}'s day`);
    for (const uri of [annsFile.replace("ann", other.name), `gitea://repos/${repoOf[other.name]}`, `gitea://repos/${other.name}/diary/issues`]) {
      await assert.rejects(user.read(uri), /not found/i);
    }
    const own = repoOf[user.name];
    assert.deepEqual(JSON.parse(await user.read("gitea://repos")).items.map((/** @type {{id: number}} */ r) => r.id), [own]);
    const { resources } = await user.client.listResources();
    assert.deepEqual(resources.map((r) => r.uri).filter((uri) => /\d$/.test(uri)), [`gitea://repos/${own}`]);
    const { completion } = await user.client.complete({ ref: { type: "ref/resource", uri: "gitea://repos/{id}" }, argument: { name: "id", value: "" } });
    assert.deepEqual(completion.values, [`${own}`]);
  }
});

await check("pages follow Gitea's Link header", async () => {
  const numbers = [];
  for (let uri = "gitea://repos/ann/diary/issues?limit=20"; uri; ) {
    const page = JSON.parse(await ann.read(uri));
    numbers.push(...page.items.map((/** @type {{number: number}} */ i) => i.number));
    uri = page.next;
  }
  assert.deepEqual(numbers.sort((a, b) => a - b), Array.from({ length: issues }, (_, i) => i + 1));
});

/** @param {string} user @param {string} description */
const describe = (user, description) => gitea.call(user, "PATCH", `repos/${user}/diary`, { description });
const [annsRepo, bobsRepo] = [`gitea://repos/${repoOf.ann}`, `gitea://repos/${repoOf.bob}`];

await check("each user hears only of their own changes", async () => {
  for (const user of [ann, bob]) await user.subscribe("gitea://repos", annsRepo, bobsRepo);
  await describe("ann", "changed");
  await eventually("ann's notifications", () => ann.heard.length >= 2);
  await describe("bob", "changed"); // Once these arrive, every poll has seen ann's change.
  await eventually("bob's notifications", () => bob.heard.includes(bobsRepo) && bob.heard.includes("gitea://repos"));
  assert.deepEqual([ann.heard.sort(), bob.heard.sort()], [["gitea://repos", annsRepo], ["gitea://repos", bobsRepo]]);
});

await check("with Gitea down, requests fail clearly and then recover", async () => {
  await gitea.stop();
  await assert.rejects(ann.read(annsFile), (/** @type {Error} */ e) => /backend is not answering/.test(e.message) && !e.message.includes("127.0.0.1"));
  await assert.rejects(ann.read("gitea://repos"), /backend is not answering/);
  const { resourceTemplates } = await ann.client.listResourceTemplates();
  assert.match(resourceTemplates.find((t) => t.uriTemplate === "gitea://repos/{id}")?.description ?? "", /may lack/);
  await gitea.restart();
  assert.equal(await ann.read(annsFile), "ann's day");
  // While it stops, Gitea answers some polls with 401, which is a change too. So this starts afresh.
  ann.heard.length = 0;
  await describe("ann", "changed again");
  await eventually("notifications after the restart", () => ann.heard.includes(annsRepo) && ann.heard.includes("gitea://repos"));
});

await check("with the issuer down, known keys work, and a new key gets 503 until it is back", async () => {
  issuer.rotateKey();
  const late = new User("ann", url, true);
  await assert.rejects(late.authorized(() => {
    issuer.setDown(Boolean(late.saved.tokens));
    return late.client.connect((late.transport = late.newTransport()));
  }));
  const res = await fetch(url, { method: "POST", headers: { Authorization: `Bearer ${late.saved.tokens.access_token}` } });
  assert.deepEqual([res.status, res.headers.has("Retry-After")], [503, true]);
  assert.match(await res.text(), /issuer is not answering/);
  assert.equal(await ann.read(annsFile), "ann's day");
  issuer.setDown(false);
  assert.equal(await (await late.connect()).read(`${annsRepo}`).then(JSON.parse).then((r) => r.full_name), "ann/diary");
  await late.client.close();
});

await check("the log and the spans show the requests, and no token", async () => {
  const traceID = "0af7651916cd43dd8448eb211c80319c";
  await ann.read(annsRepo, { traceparent: `00-${traceID}-b7ad6b7169203331-01` });
  for (const user of [ann, bob]) await user.client.close();
  await service.stop();
  const spans = service.stdout.trim().split("\n").map((line) => JSON.parse(line));
  assert.deepEqual(spans.filter((span) => span.Parent.TraceID === traceID).map((span) => span.Name), ["resources/read"]);
  for (const name of ["resources/list", "completion/complete", "tools/call read_resource"]) {
    assert.ok(spans.some((span) => span.Name === name), name);
  }
  for (const line of [/status=401/, /status=503/, /resources\/list.*user=bob/, /connection refused/]) assert.match(service.stderr, line);
  for (const secret of [gitea.token, ann.saved.tokens.access_token, bob.saved.tokens.access_token]) {
    assert.ok(!(service.stdout + service.stderr).includes(secret.slice(-20)));
  }
});

await gitea.stop();
process.exit(0);

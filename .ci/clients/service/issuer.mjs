// @ts-check
// oidc-provider as an issuer of JWT access tokens, and a user who signs in to it.
import assert from "node:assert/strict";
import { generateKeyPairSync, randomUUID } from "node:crypto";
import { once } from "node:events";
import http from "node:http";
import Provider from "oidc-provider";

export const redirectUrl = "http://127.0.0.1/callback"; // never fetched

function newKey() {
  const { privateKey } = generateKeyPairSync("rsa", { modulusLength: 2048 });
  return { ...privateKey.export({ format: "jwk" }), kid: randomUUID() };
}

export async function startIssuer() {
  /** @type {http.RequestListener} */
  let handle;
  let down = false;
  const server = http.createServer((req, res) => (down ? req.socket.destroy() : handle(req, res)));
  await once(server.listen(0, "127.0.0.1").unref(), "listening");
  const url = `http://127.0.0.1:${/** @type {import("node:net").AddressInfo} */ (server.address()).port}`;

  /** @type {object[]} */
  const keys = [];
  function rotateKey() {
    keys.unshift(newKey());
    handle = new Provider(url, {
      jwks: { keys },
      cookies: { keys: ["a key for tests"] },
      clients: [{ client_id: "check", token_endpoint_auth_method: "none", redirect_uris: [redirectUrl] }],
      findAccount: (/** @type {unknown} */ _, /** @type {string} */ sub) => ({ accountId: sub, claims: () => ({ sub }) }),
      ttl: { AccessToken: 600, Grant: 600, Interaction: 600, Session: 600 },
      features: {
        resourceIndicators: {
          getResourceServerInfo: (/** @type {unknown} */ _, /** @type {string} */ audience) =>
            ({ audience, scope: "repos code", accessTokenFormat: "jwt" }),
        },
      },
    }).callback();
  }
  rotateKey();
  return { url, rotateKey, setDown: (/** @type {boolean} */ value) => (down = value) };
}

/**
 * Does what a browser and its user would: fills in the sign-in and consent forms.
 * @param {URL} url
 * @param {string} user
 * @returns {Promise<URLSearchParams>} what the issuer sends back to the client
 */
export async function signIn(url, user) {
  /** @type {Map<string, string>} */
  const cookies = new Map();
  /** @type {URLSearchParams | undefined} */
  let body;
  for (let step = 0; !url.href.startsWith(redirectUrl); step++) {
    const headers = { Cookie: [...cookies.values()].join("; ") };
    const res = await fetch(url, { method: body ? "POST" : "GET", body, headers, redirect: "manual" });
    for (const cookie of res.headers.getSetCookie()) cookies.set(cookie.split("=")[0], cookie.split(";")[0]);
    const page = await res.text();
    const prompt = /name="prompt" value="(\w+)"/.exec(page)?.[1];
    const location = res.headers.get("Location");
    assert.ok(step < 12 && (prompt || location), page);
    body = prompt ? new URLSearchParams({ prompt, login: user, password: "any" }) : undefined;
    url = new URL(location ?? url, url);
  }
  return url.searchParams;
}

// @ts-check
// The TypeScript SDK's client, which is told nothing but the service's URL.
import { Client, StreamableHTTPClientTransport, UnauthorizedError } from "@modelcontextprotocol/client";
import { redirectUrl, signIn } from "./issuer.mjs";

export class User {
  /** @type {string[]} the scopes of each authorization that the client asked for */
  asked = [];
  /** @type {string[]} the URIs of the notifications that it got */
  heard = [];
  /** @type {{tokens?: any, verifier: string, authorizeAt?: URL, discovery?: any}} */
  saved = { verifier: "" };

  /**
   * @param {string} name
   * @param {string} url
   * @param {boolean} modern whether to speak protocol 2026-07-28
   */
  constructor(name, url, modern) {
    this.name = name;
    this.modern = modern;
    const saved = this.saved;
    /** @type {import("@modelcontextprotocol/client").OAuthClientProvider} */
    const authProvider = {
      redirectUrl,
      clientMetadata: { redirect_uris: [redirectUrl] },
      clientInformation: () => ({ client_id: "check" }),
      tokens: () => saved.tokens,
      saveTokens: (tokens) => void (saved.tokens = tokens),
      codeVerifier: () => saved.verifier,
      saveCodeVerifier: (verifier) => void (saved.verifier = verifier),
      discoveryState: () => saved.discovery,
      saveDiscoveryState: (state) => void (saved.discovery = state),
      redirectToAuthorization: (at) => void (saved.authorizeAt = at),
    };
    this.newTransport = () => new StreamableHTTPClientTransport(new URL(url), { authProvider });
    this.transport = this.newTransport();
    this.client = new Client({ name, version: "1" }, { versionNegotiation: { mode: modern ? { pin: "2026-07-28" } : "legacy" } });
    this.client.setNotificationHandler("notifications/resources/updated", ({ params }) => void this.heard.push(params.uri));
  }

  /**
   * Makes a request. If the client wants authorization, gives it and tries again.
   * @template T
   * @param {() => Promise<T>} request
   */
  async authorized(request) {
    try {
      return await request();
    } catch (error) {
      const at = this.saved.authorizeAt;
      if (!(error instanceof UnauthorizedError) || !at) throw error;
      this.asked.push(at.searchParams.get("scope") ?? "");
      await this.transport.finishAuth(await signIn(at, this.name));
      return request();
    }
  }

  async connect() {
    await this.authorized(() => this.client.connect((this.transport = this.newTransport())));
    return this;
  }

  /**
   * @param {string} uri
   * @param {Record<string, string>} [_meta]
   */
  async read(uri, _meta) {
    const { contents } = await this.authorized(() => this.client.readResource({ uri, _meta }, { cacheMode: "bypass" }));
    return /** @type {{text: string}} */ (contents[0]).text;
  }

  /** @param {string[]} uris */
  async subscribe(...uris) {
    if (this.modern) return void (await this.client.listen({ resourceSubscriptions: uris }));
    for (const uri of uris) await this.client.subscribeResource({ uri });
  }
}

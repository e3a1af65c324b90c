// The driver of docs/oauth-clients.md for the official TypeScript client. It has what the OAuth cases need.
import { randomUUID } from "node:crypto";
import { createInterface } from "node:readline";
import { setDefaultCACertificates } from "node:tls";
import {
  Client, ClientCredentialsProvider, CrossAppAccessProvider, DpopSession, PrivateKeyJwtProvider,
  requestJwtAuthorizationGrant, StreamableHTTPClientTransport, UnauthorizedError,
} from "@modelcontextprotocol/client";

const emit = (line) => process.stdout.write(`${JSON.stringify(line)}\n`);
const requests = { "tools/call": "callTool", "resources/read": "readResource", "tools/list": "listTools" };
const maxLogins = 3;
let client, transport, login;

// The SDK leaves the storage, the browser and the state to its application.
function userProvider({ redirectUri, clientId, clientSecret, issuer, metadataUrl, dpop }) {
  const kept = { client: clientId && { client_id: clientId, client_secret: clientSecret, issuer } };
  return {
    redirectUrl: redirectUri,
    clientMetadataUrl: metadataUrl,
    clientMetadata: { client_name: "typescript-driver", redirect_uris: [redirectUri] },
    state: randomUUID,
    dpop: dpop ? () => (kept.dpop ??= DpopSession.create()) : undefined,
    clientInformation: () => kept.client,
    saveClientInformation: (client) => void (kept.client = client),
    tokens: () => kept.tokens,
    // What was discovered is kept for one login only, so that a change of issuer is noticed.
    saveTokens: (tokens) => void Object.assign(kept, { tokens, discovery: undefined }),
    codeVerifier: () => kept.verifier,
    saveCodeVerifier: (verifier) => void (kept.verifier = verifier),
    discoveryState: () => kept.discovery,
    saveDiscoveryState: (discovery) => void (kept.discovery = discovery),
    invalidateCredentials(part) {
      for (const name of part === "all" ? Object.keys(kept) : [part]) delete kept[name];
    },
    redirectToAuthorization(page) {
      login = { state: page.searchParams.get("state"), ...Promise.withResolvers() };
      emit({ event: "authorize", url: page.href });
    },
  };
}

function grantsOf({ tokenEndpoint, clientId, idToken }) {
  return async ({ authorizationServerUrl: audience, resourceUrl: resource, scope, fetchFn }) =>
    (await requestJwtAuthorizationGrant({ tokenEndpoint, clientId, idToken, audience, resource, scope, fetchFn })).jwtAuthGrant;
}

function newProvider(oauth) {
  const { redirectUri, clientId, clientSecret, privateKey, issuer: expectedIssuer } = oauth;
  if (redirectUri) return userProvider(oauth);
  if (oauth.identityProvider) {
    return new CrossAppAccessProvider({ clientId, clientSecret, expectedIssuer, assertion: grantsOf(oauth.identityProvider) });
  }
  if (privateKey) return new PrivateKeyJwtProvider({ clientId, privateKey, algorithm: "RS256", expectedIssuer });
  return new ClientCredentialsProvider({ clientId, clientSecret, expectedIssuer });
}

// The SDK fails a call that needs the user. Its application finishes the login, and makes the call again.
async function loggedIn(call) {
  for (let logins = 0; ; logins++) {
    login = undefined;
    try {
      return await call();
    } catch (error) {
      if (!(error instanceof UnauthorizedError) || !login || logins === maxLogins) throw error;
    }
    const response = new URL(await login.promise).searchParams;
    if (response.get("state") !== login.state) throw new Error("the response belongs to another login");
    await transport.finishAuth(response);
  }
}

const fetchThrough = (hosts) => (address, init) => {
  const url = new URL(address);
  url.hostname = hosts[url.hostname] ?? url.hostname;
  return fetch(url, init);
};

const commands = {
  ping() {},
  close: () => client?.close(),
  redirect: ({ url }) => login?.resolve(url),

  async connect({ url, revision, oauth, ca, hosts }) {
    await client?.close();
    if (ca) setDefaultCACertificates([ca]);
    const options = { authProvider: oauth && newProvider(oauth), fetch: hosts && fetchThrough(hosts) };
    const mode = !revision ? "auto" : revision < "2026-07-28" ? "legacy" : { pin: revision };
    await loggedIn(() => {
      client = new Client({ name: "typescript-driver", version: "1" }, { versionNegotiation: { mode } });
      transport = new StreamableHTTPClientTransport(new URL(url), options);
      return client.connect(transport);
    });
  },

  request: ({ method, params }) => loggedIn(() => client[requests[method]](params)),
};

async function perform(command) {
  const { id, method } = command;
  if (!Object.hasOwn(commands, command.do) || (method && !Object.hasOwn(requests, method))) return { id, unsupported: method ?? command.do };
  try {
    return { id, result: (await commands[command.do](command)) ?? {} };
  } catch (error) {
    return { id, error: { message: String(error) } };
  }
}

emit({
  event: "ready",
  contract: 1,
  name: "@modelcontextprotocol/client 2.6.0",
  transports: ["http"],
  revisions: ["2026-07-28", "2025-11-25"],
  features: ["ca", "hosts", "oauth", "oauth-registration", "oauth-credentials", "oauth-metadata-url", "oauth-client-credentials", "oauth-private-key",
    "oauth-dpop", "oauth-enterprise"],
});
for await (const line of createInterface({ input: process.stdin })) perform(JSON.parse(line)).then(emit);
process.exit();

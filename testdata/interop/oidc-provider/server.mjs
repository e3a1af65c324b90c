// An authorization server of npm's oidc-provider on loopback, which approves every request without asking.
// It takes a port, which may be 0, and prints its issuer. With "nonces" after that, each DPoP proof needs its nonce.
import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:http";
import Provider from "oidc-provider";

const server = createServer().listen(Number(process.argv[2]), "127.0.0.1");
await once(server, "listening");
const issuer = `http://127.0.0.1:${server.address().port}`;

const provider = new Provider(issuer, {
  clients: [
    { client_id: "machine", client_secret: "machine-secret", grant_types: ["client_credentials"], response_types: [], redirect_uris: [] },
  ],
  scopes: ["openid", "offline_access"],
  issueRefreshToken: (_, client) => client.grantTypeAllowed("refresh_token"),
  features: {
    devInteractions: { enabled: false },
    dPoP: process.argv[3] === "nonces" ? { nonceSecret: randomBytes(32), requireNonce: () => true } : {},
    registration: { enabled: true },
    clientCredentials: { enabled: true },
    resourceIndicators: {
      enabled: true,
      defaultResource: () => `${issuer}/resource`,
      useGrantedResource: () => true,
      getResourceServerInfo: (_, audience) => ({ audience, scope: "mcp", accessTokenFormat: "jwt" }),
    },
  },
});

async function approve(request, response) {
  const { params } = await provider.interactionDetails(request, response);
  const grant = new provider.Grant({ accountId: "user", clientId: params.client_id });
  grant.addResourceScope(params.resource ?? `${issuer}/resource`, "mcp");
  await provider.interactionFinished(request, response, { login: { accountId: "user" }, consent: { grantId: await grant.save() } });
}

const serve = provider.callback();
server.on("request", (request, response) => {
  if (!request.url.startsWith("/interaction/")) return serve(request, response);
  approve(request, response).catch(() => response.writeHead(400).end());
});
console.log(`issuer ${issuer}`);

// login and logout, against oidc-provider on loopback and a sandbox that takes only its tokens.
import { generateKeyPairSync } from "node:crypto";
import { once } from "node:events";
import { readdirSync, statSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { createSandbox } from "evolink-sdk/testing";
import Provider from "oidc-provider";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { inFolder } from "../support/cli.js";
import { serve } from "../support/serve.js";
import { png } from "../support/setup.js";

const RESOURCE = "https://mcp.evolink.ai/mcp";
const CUP = "generate z-image-turbo -p cup --max-cost 1";

async function passport({ format = "opaque", seconds = 3600, registration = true } = {}) {
  const server = createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  onTestFinished(() => void server.close());
  const issuer = `http://127.0.0.1:${server.address().port}`;
  const provider = new Provider(issuer, {
    jwks: {
      keys: [
        generateKeyPairSync("rsa", { modulusLength: 2048 }).privateKey.export({ format: "jwk" }),
      ],
    },
    scopes: ["mcp", "offline_access"],
    features: {
      devInteractions: { enabled: false },
      registration: { enabled: registration },
      revocation: { enabled: true },
      resourceIndicators: {
        enabled: true,
        getResourceServerInfo: () => ({
          scope: "mcp",
          accessTokenFormat: format,
          accessTokenTTL: seconds,
        }),
      },
    },
    ttl: {
      AccessToken: seconds,
      RefreshToken: 3600,
      Grant: 3600,
      Session: 3600,
      Interaction: 3600,
    },
    findAccount: (_context, accountId) => ({ accountId, claims: () => ({ sub: accountId }) }),
    issueRefreshToken: () => true,
    rotateRefreshToken: true,
    expiresWithSession: () => false,
  });
  /** `owners` has the user of each access token that is still good. */
  const state = { user: "ann", owners: new Map(), secrets: [], clients: [], refreshes: 0 };
  provider.on("registration_create.success", (_context, client) =>
    state.clients.push(client.clientName),
  );
  provider.on("grant.success", ({ body, oidc }) => {
    state.owners.set(body.access_token, oidc.account.accountId);
    state.secrets.push(body.access_token, body.refresh_token);
    state.refreshes += Number(oidc.params.grant_type === "refresh_token");
  });
  server.on("request", async (request, response) => {
    if (!request.url.startsWith("/interaction")) return provider.callback()(request, response);
    const { params } = await provider.interactionDetails(request, response);
    const grant = new provider.Grant({ accountId: state.user, clientId: params.client_id });
    grant.addOIDCScope("mcp offline_access");
    grant.addResourceScope(RESOURCE, "mcp");
    await provider.interactionFinished(request, response, {
      login: { accountId: state.user },
      consent: { grantId: await grant.save() },
    });
  });
  return Object.assign(state, { issuer, provider });
}

/** Follows redirects with cookies, as a browser would. */
async function browse(start) {
  const cookies = [];
  for (let url = start; url; ) {
    const answer = await fetch(url, {
      redirect: "manual",
      headers: { cookie: cookies.join("; ") },
    });
    cookies.unshift(...answer.headers.getSetCookie().map((cookie) => cookie.split(";")[0]));
    url = answer.headers.has("location") && new URL(answer.headers.get("location"), url);
  }
}

async function setup(options) {
  const server = await passport(options);
  const sandbox = createSandbox({
    taskSeconds: 0,
    accountOf: (key) => server.owners.get(key) ?? key,
  });
  const filesHeaders = [];
  const files = await serve(
    (request) => filesHeaders.push(...request.headers.values()) && sandbox.fetch(request),
  );
  onTestFinished(files.close);
  const api = (request) => {
    const token = request.headers.get("authorization")?.slice("Bearer ".length);
    const isGood =
      !token || token.startsWith("sk-") || (server.owners.has(token) && !server.refusesAll);
    return isGood
      ? sandbox.fetch(request)
      : Response.json(
          { error: { code: "mcp_token_invalid", message: `Bad token ${token}` } },
          { status: 401 },
        );
  };
  const cli = await inFolder(
    { fetch: api },
    { EVOLINK_API_KEY: "", EVOLINK_SIGN_IN_URL: server.issuer, EVOLINK_FILES_BASE_URL: files.url },
  );
  const said = [];
  const run = async (line) => said[said.push(await cli.run(line)) - 1];
  const login = async (before) => {
    const { child, ended } = cli.text("login");
    let told = "";
    child.stderr.on("data", (text) => (told += text));
    const url = await vi.waitUntil(() => /http:\S+state=\S+\n/.exec(told)?.[0].trim(), 30_000);
    await before?.(new URL(url).searchParams);
    await browse(url);
    return said[said.push(await ended) - 1];
  };
  onTestFinished(() => {
    for (const secret of server.secrets)
      expect(JSON.stringify([said, filesHeaders])).not.toContain(secret);
  });
  return { ...cli, server, sandbox, run, login, filesHeaders };
}

describe.each(["opaque", "jwt"])("with %s tokens", (format) => {
  test("ids and budgets outlast a refresh and a new sign-in, and another user has their own", async () => {
    const { server, sandbox, run, login } = await setup({ format });
    const limited = `${CUP} --budget 0.005 --per day`;
    expect(await login()).toMatchObject({ code: 0, stdout: expect.stringContaining("Signed in") });
    const { task } = await run(`${limited} --id mine`);
    for (const change of [() => server.owners.clear(), () => run("logout").then(() => login())]) {
      await change();
      expect(await run(`${limited} --id mine`)).toMatchObject({ task: { id: task.id } });
      expect((await run(limited)).error.code).toBe("budget_exceeded");
    }
    server.user = "bob";
    await login();
    expect([
      (await run("orders")).orders,
      (await run(limited)).exit,
      sandbox.ledger.length,
    ]).toEqual([[], 0, 2]);
    expect(server.clients).toEqual(["evolink-sdk (unofficial)"]);
  });
});

test("processes that share a sign-in refresh it without signing each other out", async () => {
  const { server, run, login } = await setup({ seconds: 30 });
  await login();
  const all = await Promise.all(Array.from({ length: 5 }, () => run("balance")));
  expect([...all, await run("balance")].map(({ exit }) => exit)).toEqual(Array(6).fill(0));
  expect(server.refreshes).toBeGreaterThan(1);
});

test("a token that dies in mid-batch buys nothing twice, and never goes to the files host", async () => {
  const { server, sandbox, run, login, write, home, filesHeaders } = await setup();
  await login();
  write("cup.png", png());
  write(
    "rows.csv",
    `prompt,image_start\n${Array.from({ length: 20 }, (_, at) => `${at},cup.png\n`).join("")}`,
  );
  sandbox.settings.faults = ({ route }) =>
    route === "submit" && sandbox.ledger.length === 7
      ? (server.owners.clear() ?? "drop_after")
      : undefined;
  expect((await run("batch kling-v3-image-to-video rows.csv --max-cost 20")).exit).toBe(0);
  expect([sandbox.ledger.length, server.refreshes]).toEqual([20, 1]);
  expect(filesHeaders.join()).toContain("Bearer evup_");
  const folder = join(home, "data/evolink-sdk/sign-in");
  for (const name of ["", ...readdirSync(folder)])
    expect(statSync(join(folder, name)).mode & 0o077).toBe(0);
});

test("a callback with another state or issuer is refused, and the wait goes on", async () => {
  const { login, server } = await setup();
  const statuses = [];
  const { code } = await login(async (params) => {
    expect(Object.fromEntries(params)).toMatchObject({
      resource: RESOURCE,
      scope: "mcp offline_access",
      code_challenge_method: "S256",
    });
    for (const query of [
      `state=other&iss=${server.issuer}`,
      `state=${params.get("state")}&iss=https://example.com`,
    ])
      statuses.push((await fetch(`${params.get("redirect_uri")}?code=a&${query}`)).status);
  });
  expect([statuses, code]).toEqual([[400, 400], 0]);
});

test("closed registration, and an API that refuses the token, each point to an API key", async () => {
  expect((await (await setup({ registration: false })).run("login")).error.message).toMatch(
    /registration is closed.*EVOLINK_API_KEY/,
  );
  const { server, login, run, env } = await setup();
  server.refusesAll = true;
  expect(await login()).toMatchObject({
    code: 1,
    stderr: expect.stringMatching(/refuses the token.*EVOLINK_API_KEY/),
  });
  expect((await run(CUP)).error.charge).toBe("none");
  env.EVOLINK_API_KEY = "sk-wins";
  expect((await run("balance")).exit).toBe(0);
});

test("logout revokes the refresh token, and a sign-in that has ended says what to do", async () => {
  const { server, login, run } = await setup();
  await login();
  await (await server.provider.RefreshToken.find(server.secrets[1])).destroy();
  server.owners.clear();
  expect((await run("balance")).error.message).toMatch(/invalid_grant.*login/);
  await login();
  expect(await run("logout")).toMatchObject({ exit: 0, signed_in: false });
  expect(await server.provider.RefreshToken.find(server.secrets.at(-1))).toBeUndefined();
  expect((await run("balance")).error.code).toBe("missing_api_key");
});

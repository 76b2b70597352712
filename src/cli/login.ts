import { spawn } from "node:child_process";
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { createServer, type Server } from "node:http";
import type { AddressInfo } from "node:net";
import type { Command } from "commander";
import { EvoLink, formatUsd } from "evolink-sdk";
import * as oauth from "openid-client";
import { EXIT, print, tell } from "./output.js";
import { sha256 } from "./purchases.js";
import { UsageError } from "./read-json.js";
import { Records, settings } from "./settings.js";
import {
  apiUrl,
  CURRENT,
  codeOf,
  configurationOf,
  RESOURCE,
  SIGN_IN_FOLDER,
  type SignIn,
  signedInOptions,
  signIns,
  tokensOf,
  USE_A_KEY,
  withLock,
} from "./sign-in.js";

const ISSUER = "https://passport.evolink.ai";
const SCOPE = "mcp offline_access";
const CALLBACK_PATH = "/oauth/callback";
const WAIT_MS = 180_000;

/** Version 1 of this program's registration, by issuer. */
const registrations = new Records<{ version: 1; client_id: string }>(() => SIGN_IN_FOLDER);

export function addSignInCommands(program: Command): void {
  program
    .command("login")
    .description("sign in with a browser, in place of EVOLINK_API_KEY")
    .option("--no-browser", "only print the address")
    .action(login);
  program.command("logout").description("end the sign-in").action(logout);
}

async function login({ browser }: { browser: boolean }): Promise<void> {
  if (settings.sandbox) throw new UsageError("The sandbox needs no sign-in.");
  const server = await discover();
  const listener = createServer().listen(0, "127.0.0.1");
  await once(listener, "listening");
  const signIn = await authorise(server, listener, browser).finally(() => listener.close());
  const former = await withLock(async () => {
    const stored = await signIns.get(CURRENT);
    await signIns.set(CURRENT, signIn);
    return stored;
  });
  if (former) await revoke(former).catch(() => undefined);
  const { balance } = await new EvoLink(await signedInOptions()).account
    .balance()
    .catch((error) => {
      if (/^(sign_in_failed|connection_failed)$/.test(error.code)) throw error;
      throw new UsageError(
        `You are signed in, but EvoLink's API answers: ${error.message} If that lasts: ${USE_A_KEY}`,
      );
    });
  if (process.env.EVOLINK_API_KEY?.trim())
    tell("EVOLINK_API_KEY is set, and is used in place of the sign-in.");
  print({ signed_in: true, balance }, `Signed in. The balance is ${formatUsd(balance)}.`);
}

async function logout(): Promise<void> {
  const said = await withLock(async () => {
    const signIn = await signIns.get(CURRENT);
    if (!signIn) return "You are not signed in.";
    const failure = await revoke(signIn).catch(codeOf);
    if (failure && failure !== "invalid_client") {
      process.exitCode = EXIT.failed;
      return `The sign-in could not be ended (${failure}), so it is kept. Try again later.`;
    }
    await signIns.set(CURRENT, null);
    return "Signed out.";
  });
  print({ signed_in: Boolean(process.exitCode) }, said);
}

async function revoke(signIn: SignIn): Promise<undefined> {
  const { server, refresh_token, access_token } = signIn;
  if (!server.revocation_endpoint) return;
  const token_type_hint = refresh_token ? "refresh_token" : "access_token";
  await oauth.tokenRevocation(configurationOf(signIn), refresh_token ?? access_token, {
    token_type_hint,
  });
}

/** `EVOLINK_SIGN_IN_URL` names another issuer, for tests. */
async function discover(): Promise<oauth.ServerMetadata> {
  const issuer = new URL(process.env.EVOLINK_SIGN_IN_URL || ISSUER);
  const found = await oauth
    .discovery(issuer, "unregistered", undefined, oauth.None(), discoveryOptions(issuer))
    .catch((error) => {
      throw new UsageError(
        `${issuer.host} cannot be asked how to sign in (${codeOf(error)}). ${USE_A_KEY}`,
      );
    });
  const server = found.serverMetadata();
  const isElsewhere = ([name, url]: [string, unknown]): boolean =>
    /^(authorization|token|registration|revocation)_endpoint$/.test(name) &&
    !`${url}`.startsWith(`${issuer.origin}/`);
  if (Object.entries(server).some(isElsewhere) || !server.supportsPKCE())
    throw new UsageError(
      `${issuer.host} names another host, or lacks PKCE, so it is not trusted. ${USE_A_KEY}`,
    );
  return { ...server };
}

function discoveryOptions({ hostname }: URL): oauth.DiscoveryRequestOptions {
  return {
    algorithm: "oauth2",
    execute: hostname === "127.0.0.1" ? [oauth.allowInsecureRequests] : [],
  };
}

/** It registers under its own name, once. */
async function register(
  { issuer, registration_endpoint }: oauth.ServerMetadata,
  redirect_uri: string,
): Promise<string> {
  const known = await registrations.get(issuer);
  if (known) return known.client_id;
  const closed = (why: string): UsageError =>
    new UsageError(`EvoLink does not let this program register for sign-in (${why}). ${USE_A_KEY}`);
  if (!registration_endpoint) throw closed("registration is closed");
  const metadata = {
    client_name: "evolink-sdk (unofficial)",
    application_type: "native",
    redirect_uris: [redirect_uri],
    token_endpoint_auth_method: "none",
    grant_types: ["authorization_code", "refresh_token"],
    response_types: ["code"],
    scope: SCOPE,
  };
  const registered = await oauth
    .dynamicClientRegistration(
      new URL(issuer),
      metadata,
      oauth.None(),
      discoveryOptions(new URL(issuer)),
    )
    .catch((error) => Promise.reject(closed(codeOf(error))));
  const { client_id } = registered.clientMetadata();
  await registrations.set(issuer, { version: 1, client_id });
  return client_id;
}

async function authorise(
  server: oauth.ServerMetadata,
  listener: Server,
  opensBrowser: boolean,
): Promise<SignIn> {
  const redirect_uri = `http://127.0.0.1:${(listener.address() as AddressInfo).port}${CALLBACK_PATH}`;
  const client_id = await register(server, redirect_uri);
  const configuration = configurationOf({ server, client_id });
  const [state, pkceCodeVerifier] = [oauth.randomState(), oauth.randomPKCECodeVerifier()];
  const code_challenge = await oauth.calculatePKCECodeChallenge(pkceCodeVerifier);
  const { href } = oauth.buildAuthorizationUrl(configuration, {
    redirect_uri,
    state,
    scope: SCOPE,
    resource: RESOURCE,
    code_challenge,
    code_challenge_method: "S256",
  });
  tell("To sign in, open this address in a browser on this machine:", href);
  if (opensBrowser && process.stderr.isTTY) openInBrowser(href);

  const callback = await waitForCallback(listener, redirect_uri, state, server.issuer);
  const answer = await (callback
    ? oauth.authorizationCodeGrant(
        configuration,
        callback,
        { pkceCodeVerifier, expectedState: state },
        { resource: RESOURCE },
      )
    : Promise.reject({ error: "timeout" })
  ).catch(async (error) => {
    // A server that has forgotten the registration shows its own error, and never calls back.
    if (/^(timeout|invalid_client)$/.test(codeOf(error)))
      await registrations.set(server.issuer, null);
    throw new UsageError(
      `The sign-in did not finish (${codeOf(error)}). Try again. Otherwise: ${USE_A_KEY}`,
    );
  });
  if (answer.scope !== undefined && !answer.scope.split(" ").includes("mcp"))
    throw new UsageError(`The sign-in does not allow generation. ${USE_A_KEY}`);
  const key = `sign-in_${sha256(userOf(answer.access_token) ?? randomUUID())}`;
  return { version: 1, key, api_url: apiUrl(), server, client_id, ...tokensOf(answer) };
}

/** A request with another state or issuer is refused, and the wait goes on. */
function waitForCallback(
  listener: Server,
  redirectUri: string,
  state: string,
  issuer: string,
): Promise<URL | undefined> {
  return new Promise((resolve) => {
    setTimeout(() => resolve(undefined), WAIT_MS).unref();
    listener.on("request", (request, response) => {
      const url = new URL(redirectUri);
      const [path, ...query] = `${request.url}`.split("?");
      url.search = query.join("?");
      const { searchParams } = url;
      const isOurs =
        path === CALLBACK_PATH &&
        searchParams.get("state") === state &&
        (searchParams.get("iss") ?? issuer) === issuer;
      response.writeHead(isOurs ? 200 : 400, { "content-type": "text/plain", connection: "close" });
      response.end(
        isOurs
          ? "You can close this page, and go back to the terminal."
          : "This is not the sign-in that is awaited.",
      );
      if (isOurs) resolve(url);
    });
  });
}

/** A token that is a JWT names its user. With any other, the client asks the service whose earlier tasks it can see. */
function userOf(token: string): string | undefined {
  try {
    const { iss, sub } = JSON.parse(Buffer.from(token.split(".")[1] ?? "", "base64url").toString());
    return sub ? JSON.stringify([iss, sub]) : undefined;
  } catch {
    return undefined;
  }
}

function openInBrowser(url: string): void {
  const commands: Record<string, string[]> = {
    darwin: ["open"],
    win32: ["rundll32", "url.dll,FileProtocolHandler"],
  };
  const [command = "xdg-open", ...args] = commands[process.platform] ?? [];
  spawn(command, [...args, url], { stdio: "ignore", detached: true })
    .on("error", () => undefined)
    .unref();
}

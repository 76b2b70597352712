// A stored sign-in, which all of the user's processes share.
import { mkdirSync } from "node:fs";
import { join } from "node:path";
import { EvoLink, type EvoLinkOptions, type Fetch } from "evolink-sdk";
import * as oauth from "openid-client";
import { lock } from "proper-lockfile";
import { UsageError } from "./read-json.js";
import { DATA_FOLDER, Records } from "./settings.js";

/** Version 1 of a sign-in. */
export interface SignIn {
  version: 1;
  /** What the client is given as its key. It outlasts a refresh, and is sent nowhere. */
  key: string;
  /** The only host that gets the access token. */
  api_url: string;
  server: oauth.ServerMetadata;
  client_id: string;
  access_token: string;
  refresh_token?: string;
  /** Unix milliseconds; absent if the server has not said. */
  expires_at?: number;
}

export const RESOURCE = "https://mcp.evolink.ai/mcp";
export const USE_A_KEY =
  "Set EVOLINK_API_KEY to a key from https://evolink.ai/dashboard/keys instead.";
export const SIGN_IN_FOLDER: string = join(DATA_FOLDER, "sign-in");
export const signIns = new Records<SignIn>(() => SIGN_IN_FOLDER);
export const CURRENT = "current";

const SIGN_IN_AGAIN = "Run `evolink-sdk login` again.";
const REFRESH_BEFORE_MS = 60_000;
/** Refusals that no new token would mend. */
const NOT_THE_TOKEN =
  /"(connection_\w+|session_\w+|key_\w+|user_disabled|mcp_(?!token_invalid)\w+)"/i;

/** A refresh token works once, so one process at a time reads, refreshes and saves. A dead one's lock is taken over. */
export async function withLock<T>(work: () => Promise<T>): Promise<T> {
  mkdirSync(SIGN_IN_FOLDER, { recursive: true, mode: 0o700 });
  const release = await lock(SIGN_IN_FOLDER, {
    lockfilePath: join(SIGN_IN_FOLDER, "lock"),
    retries: { retries: 450, factor: 1, minTimeout: 100 },
    onCompromised: () => undefined,
  });
  return work().finally(() => release().catch(() => undefined));
}

export function configurationOf({
  server,
  client_id,
}: Pick<SignIn, "server" | "client_id">): oauth.Configuration {
  const configuration = new oauth.Configuration(server, client_id, undefined, oauth.None());
  if (server.issuer.startsWith("http:")) oauth.allowInsecureRequests(configuration);
  return configuration;
}

export function tokensOf({
  access_token,
  refresh_token,
  expires_in,
}: oauth.TokenEndpointResponse): Pick<SignIn, "access_token" | "refresh_token" | "expires_at"> {
  // A header could not hold it, and the error about that would show it.
  if (!/^[!-~]+$/.test(access_token))
    throw new UsageError(`The sign-in server gave a token that cannot be used. ${USE_A_KEY}`);
  const expires_at = expires_in === undefined ? undefined : Date.now() + expires_in * 1000;
  return { access_token, expires_at, ...(refresh_token && { refresh_token }) };
}

/** Only the OAuth code of a failure is shown, since its other words could hold a token. */
export function codeOf(error: unknown): string {
  const { error: code, status } = Object(error);
  return (
    /^[a-z_]{1,30}$/.exec(code ?? "")?.[0] ??
    (status ? `status ${Number(status)}` : "no usable answer")
  );
}

export function apiUrl(): string {
  return new EvoLink().getContext().baseUrl;
}

/**
 * Options for a client on the stored sign-in, if there is one for this host. The client sees only a
 * key that stands for the sign-in, so its ids and budgets follow the rules for any key.
 */
export async function signedInOptions(): Promise<EvoLinkOptions | undefined> {
  let signIn = await signIns.get(CURRENT);
  if (signIn?.api_url !== apiUrl()) return undefined;
  const { key, api_url } = signIn;

  const fetchWithToken: Fetch = async (input, init) => {
    const headers = new Headers(init?.headers);
    const url = input instanceof Request ? input.url : `${input}`;
    if (headers.get("authorization") !== `Bearer ${key}` || !url.startsWith(`${api_url}/v1/`))
      return fetch(input, init);
    for (let refused: string | undefined; ; ) {
      const known = signIn as SignIn;
      if (refused ?? (known.expires_at ?? Number.NaN) - Date.now() <= REFRESH_BEFORE_MS) {
        const renewed = await renew(known).catch((error: unknown) => error);
        if (renewed instanceof Error && (refused ?? Date.now() >= Number(known.expires_at)))
          return refusal(renewed);
        if (!(renewed instanceof Error)) signIn = renewed as SignIn;
      }
      const { access_token } = signIn as SignIn;
      headers.set("authorization", `Bearer ${access_token}`);
      const answer = await fetch(url, { ...init, headers });
      const text = (await answer.text()).replaceAll(access_token, "[token]");
      // A 401 has bought nothing, so the request is repeated once with a new token.
      if (answer.status !== 401 || NOT_THE_TOKEN.test(text))
        return new Response(text || null, answer);
      if (refused)
        return refusal(
          new UsageError(`EvoLink's API refuses the token of this sign-in. ${USE_A_KEY}`),
        );
      refused = access_token;
    }
  };
  return { apiKey: key, credentialType: "oauth", fetch: fetchWithToken };
}

/** The sign-in with a newer token: another process's if there is one. A failure deletes nothing. */
function renew({ key, access_token }: SignIn): Promise<SignIn> {
  return withLock(async () => {
    const stored = await signIns.get(CURRENT);
    if (!stored) throw new UsageError(`You have signed out. ${SIGN_IN_AGAIN}`);
    if (stored.key !== key)
      throw new UsageError("There has been a new sign-in since this began. Start it again.");
    if (stored.access_token !== access_token) return stored;
    if (!stored.refresh_token) throw new UsageError(`The sign-in has expired. ${SIGN_IN_AGAIN}`);
    const answer = await oauth
      .refreshTokenGrant(configurationOf(stored), stored.refresh_token, { resource: RESOURCE })
      .catch((error: unknown) => {
        const advice = /^invalid_(grant|client)$/.test(codeOf(error))
          ? SIGN_IN_AGAIN
          : "Try again later.";
        throw new UsageError(`The sign-in could not be renewed (${codeOf(error)}). ${advice}`);
      });
    const renewed = { ...stored, ...tokensOf(answer) };
    await signIns.set(CURRENT, renewed);
    return renewed;
  });
}

/** As the service would refuse it, so that the client knows that nothing was bought. */
function refusal({ message }: Error): Response {
  return Response.json({ error: { code: "sign_in_failed", message } }, { status: 401 });
}

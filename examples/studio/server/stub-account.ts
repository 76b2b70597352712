// A stand-in for your sign-in and your payment provider: any name signs in, "owner" is the owner, and a top-up is free.
// Replace this file before anyone else can reach the studio.
import { getConnInfo } from "@hono/node-server/conninfo";
import type { EvoLink } from "evolink-sdk";
import { Hono, type MiddlewareHandler } from "hono";
import { deleteCookie, setCookie } from "hono/cookie";
import { parse } from "hono/utils/cookie";
import { readAccount } from "./account.js";
import { open, topUp } from "./credits.js";

const COOKIE = "studio_user";
const TOP_UP_CREDITS = 200;
const LOOPBACK = /^(localhost|(::ffff:)?127(\.\d+){3}|\[?::1\]?)$/;
const PROXY_HEADERS = ["forwarded", "x-forwarded-for", "x-forwarded-host", "x-real-ip", "via"];

/** Refuses another machine, another name for this one, and whatever came through a proxy or a tunnel. */
export const loopbackOnly: MiddlewareHandler = async (context, next) => {
  const hosts = [getConnInfo(context).remote.address ?? "", new URL(context.req.url).hostname];
  const isProxied = PROXY_HEADERS.some((name) => context.req.header(name) !== undefined);
  if (isProxied || !hosts.every((host) => LOOPBACK.test(host)))
    return context.text(
      "The stub sign-in serves only this machine. Replace server/stub-account.ts.",
      403,
    );
  await next();
};

/** Another site cannot send this header. */
export const ownPagesOnly: MiddlewareHandler = async (context, next) => {
  if (!context.req.header("x-studio")) return context.json({ message: "Not allowed." }, 403);
  context.header("cache-control", "no-store");
  await next();
};

export const ownerOnly: MiddlewareHandler = async (context, next) => {
  if (userOf(context.req.raw) !== "owner")
    return context.json({ message: "This is for the owner." }, 403);
  await next();
};

/** A page says whom it shows. If somebody else has signed in since, it may do nothing in their name. */
export function userOf({ headers }: Request): string | undefined {
  const user = signedIn(headers);
  const shown = headers.get("x-studio-user");
  return shown === null || shown === encodeURIComponent(user) ? user : undefined;
}

function signedIn(headers: Headers): string {
  return parse(headers.get("cookie") ?? "", COOKIE)[COOKIE] ?? "";
}

export function accountRoutes(evolink: EvoLink): Hono {
  return new Hono()
    .get("/", async (context) =>
      context.json(await readAccount(evolink, signedIn(context.req.raw.headers))),
    )
    .post("/sign-in", async (context) => {
      const user = `${(await context.req.json()).name ?? ""}`.normalize().trim();
      if (!/^\P{C}{1,40}$/u.test(user))
        return context.json({ message: "Give a name of 1 to 40 characters." }, 400);
      await open(user);
      setCookie(context, COOKIE, user, { httpOnly: true, sameSite: "Lax", maxAge: 30 * 86_400 });
      return context.json(null);
    })
    .post("/sign-out", (context) => {
      deleteCookie(context, COOKIE);
      return context.json(null);
    })
    .post("/top-up", async (context) => {
      const user = userOf(context.req.raw);
      if (!user) return context.json({ message: "Sign in first." }, 401);
      await topUp(user, TOP_UP_CREDITS);
      return context.json(null);
    });
}

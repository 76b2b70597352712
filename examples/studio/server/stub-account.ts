// A stand-in for your sign-in and your payment provider: any name signs in, and a top-up is free.
// Replace this file before anyone else can reach the studio.
import { getConnInfo } from "@hono/node-server/conninfo";
import { Hono, type MiddlewareHandler } from "hono";
import { deleteCookie, setCookie } from "hono/cookie";
import { parse } from "hono/utils/cookie";
import type { Credits } from "./credits.js";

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

export function userOf(request: Request): string | undefined {
  return parse(request.headers.get("cookie") ?? "", COOKIE)[COOKIE];
}

export function accountRoutes(credits: Credits): Hono {
  return new Hono()
    .use(async (context, next) => {
      // Another site cannot send this header.
      if (!context.req.header("x-studio")) return context.json({ message: "Not allowed." }, 403);
      context.header("cache-control", "no-store");
      await next();
    })
    .get("/", async (context) =>
      context.json((await credits.read(userOf(context.req.raw) ?? "")) ?? null),
    )
    .post("/sign-in", async (context) => {
      const user = (await context.req.text()).normalize().trim();
      if (!/^\P{C}{1,40}$/u.test(user))
        return context.json({ message: "Give a name of 1 to 40 characters." }, 400);
      await credits.open(user);
      setCookie(context, COOKIE, user, { httpOnly: true, sameSite: "Lax", maxAge: 30 * 86_400 });
      return context.json(await credits.read(user));
    })
    .post("/sign-out", (context) => {
      deleteCookie(context, COOKIE);
      return context.json(null);
    })
    .post("/top-up", async (context) => {
      const user = userOf(context.req.raw) ?? "";
      await credits.add(user, TOP_UP_CREDITS);
      return context.json((await credits.read(user)) ?? null);
    });
}

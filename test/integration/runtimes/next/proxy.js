// Middleware, which sends whoever has not signed in to a page. Behind it, Next.js cuts a body off at 10 MB.
import { NextResponse } from "next/server";

export default (request) =>
  request.headers.has("x-user")
    ? NextResponse.next()
    : NextResponse.redirect(new URL("/app/sign-in/", request.url));

export const config = { matcher: "/shop/:path*" };

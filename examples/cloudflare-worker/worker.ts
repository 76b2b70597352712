// Starts a job and answers at once. A callback ends it, and the cron ends whatever the callbacks miss.
//   PUT /orders/<id>  {"prompt": "…"}   buys one image; repeating it buys no second
//   GET /orders/<id>                    the job
// Deploy it from this folder, with the secrets that wrangler.toml names: npm install && npx wrangler deploy
import { EvoLink, InvalidInputError, isEvoLinkError } from "evolink-sdk";
import { createJobs, type Jobs } from "evolink-sdk/jobs";
import { sqlJournal } from "evolink-sdk/sql";

interface Env {
  EVOLINK_API_KEY: string;
  /** Callers send it as a bearer token. Without it, anyone could spend your money. */
  ORDER_SECRET: string;
  PUBLIC_URL?: string;
  DB: D1Database;
}

let jobs: Jobs | undefined;

async function connect({ EVOLINK_API_KEY: apiKey, PUBLIC_URL, DB }: Env): Promise<Jobs> {
  if (jobs) return jobs;
  const journal = sqlJournal({
    dialect: "sqlite",
    query: async (sql, params) =>
      (
        await DB.prepare(sql)
          .bind(...params)
          .all()
      ).results,
  });
  await journal.migrate();
  jobs = createJobs(new EvoLink({ apiKey, journal }), {
    callbackUrl: PUBLIC_URL ? new URL("/callback", PUBLIC_URL).href : undefined,
    // Deliver the result here. It is called again until it returns.
    onEnd: ({ id, state }) => console.log(`Job ${id} is ${state}.`),
  });
  return jobs;
}

async function route(request: Request, env: Env): Promise<Response> {
  const { pathname } = new URL(request.url);
  if (pathname === "/callback") {
    await (await connect(env)).fromCallback(request);
    return new Response(null, { status: 204 });
  }
  const [, id] = /^\/orders\/([\w-]{1,64})$/.exec(pathname) ?? [];
  if (!id) return new Response("Not found", { status: 404 });
  if (!env.ORDER_SECRET || request.headers.get("authorization") !== `Bearer ${env.ORDER_SECRET}`)
    return new Response("Forbidden", { status: 403 });
  if (request.method !== "PUT") {
    const job = await (await connect(env)).get(id);
    return Response.json(job, { status: job ? 200 : 404 });
  }
  const body = await request.json<{ prompt: string } | null>().catch(() => null);
  const input = { prompt: body?.prompt as string };
  const job = await (await connect(env)).start({
    id,
    model: "z-image-turbo",
    input,
    max_cost_usd: 0.05,
  });
  return Response.json(job, { status: 202 });
}

export default {
  fetch: (request, env) =>
    route(request, env).catch((error: unknown) => {
      if (!isEvoLinkError(error)) throw error;
      // A 503 tells the caller to repeat the same order, which is safe.
      const isFinal = error instanceof InvalidInputError || error.code === "idempotency_conflict";
      return Response.json(error, { status: isFinal ? 400 : 503 });
    }),

  async scheduled(_event, env) {
    const { warnings } = await (await connect(env)).sync({ timeoutMs: 25_000 });
    for (const warning of warnings) console.warn(warning);
  },
} satisfies ExportedHandler<Env>;

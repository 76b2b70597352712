// Takes an order, submits it and answers at once. A callback finishes the order, and a sweep catches lost callbacks.
//   PUT /orders/<id>  {"prompt": "…"}   buys one image; repeating it buys no second
//   GET /orders/<id>                    the order's task, once it has ended
// Deploy it from this folder, with the secrets that wrangler.toml names: npm install && npx wrangler deploy
import { EvoLink, isEvoLinkError, type Task } from "evolink-sdk";

interface Env {
  EVOLINK_API_KEY: string;
  /** Callers send it as a bearer token. Without it, anyone could spend your money. */
  ORDER_SECRET: string;
  STORE: KVNamespace;
}

let client: EvoLink | undefined;

function connect({ EVOLINK_API_KEY: apiKey, STORE }: Env): EvoLink {
  // KV has no atomic write and its reads may lag, so between locations it is EvoLink's own deduplication that protects you.
  client ??= new EvoLink({
    apiKey,
    journal: { get: (key) => STORE.get(key), set: (key, value) => STORE.put(key, value) },
  });
  return client;
}

async function order(request: Request, env: Env, id: string): Promise<Response> {
  const body = await request.json<{ prompt: string } | null>().catch(() => null);
  const { task_id } = await connect(env).tasks.submit({
    model: "z-image-turbo",
    input: { prompt: body?.prompt as string },
    client_request_id: id,
    max_cost_usd: 0.05,
    callback_url: new URL(`/callbacks/${id}`, request.url).href,
  });
  await env.STORE.put(`pending/${id}`, task_id, { metadata: task_id });
  return Response.json({ task_id }, { status: 202 });
}

async function callback(request: Request, env: Env, id: string): Promise<Response> {
  const expected = await env.STORE.get(`pending/${id}`);
  const task = expected ? await connect(env).tasks.fromCallback(request) : undefined;
  // Anyone can call this address, so the task must be the order's own.
  if (task?.id === expected) await finish(env, id, task);
  return new Response(null, { status: 204 });
}

async function finish({ STORE }: Env, id: string, task: Task): Promise<void> {
  if (!["completed", "failed", "cancelled"].includes(task.status)) return;
  await STORE.put(`done/${id}`, JSON.stringify(task));
  await STORE.delete(`pending/${id}`);
}

async function route(request: Request, env: Env): Promise<Response> {
  const [, kind, id] =
    /^\/(orders|callbacks)\/([\w-]{1,64})$/.exec(new URL(request.url).pathname) ?? [];
  if (!id) return new Response("Not found", { status: 404 });
  if (kind === "callbacks") return callback(request, env, id);
  if (!env.ORDER_SECRET || request.headers.get("authorization") !== `Bearer ${env.ORDER_SECRET}`)
    return new Response("Forbidden", { status: 403 });
  if (request.method === "PUT") return order(request, env, id);
  const done = await env.STORE.get(`done/${id}`, "json");
  return Response.json(done, { status: done ? 200 : 404 });
}

export default {
  fetch: (request, env) =>
    route(request, env).catch((error: unknown) => {
      if (!isEvoLinkError(error)) throw error;
      // A 503 tells the caller to repeat the same order, which is safe.
      return Response.json(error, {
        status: error.retry === "same_id" && error.name !== "InvalidInputError" ? 503 : 400,
      });
    }),

  async scheduled(_event, env) {
    const { keys } = await env.STORE.list<string>({ prefix: "pending/" });
    const orders = new Map(
      keys.map(({ name, metadata = "" }) => [metadata, name.slice("pending/".length)]),
    );
    const { tasks } = await connect(env).tasks.getMany([...orders.keys()]);
    for (const task of tasks) await finish(env, orders.get(task.id) ?? "", task);
  },
} satisfies ExportedHandler<Env>;

import { connect, runJob } from "../../../job.js";

// The default of Next.js 13 and 14, under which a poll is cached for ever.
export const fetchCache = "default-cache";

export async function GET(request) {
  const service = new URL(request.url).searchParams.get("service");
  await (await fetch(`${service}/control`)).text();
  return Response.json(await runJob(connect(service)));
}

// Each client as the source of a module, so that it can be imported, bundled or started cold alike.
// `submit` sends one video generation through the `fetch` that `connect` is given.
const PROMPT = `"a paper lighthouse in a storm"`;

const openai = (name) => `
  import OpenAI from "${name}";
  export function connect(fetch) {
    const client = new OpenAI({ apiKey: "sk-bench", baseURL: "https://stub.invalid", fetch });
    return () => client.images.generate({ model: "m", prompt: ${PROMPT} });
  }`;

export const CLIENTS = {
  "evolink-sdk": `
    import { EvoLink } from "evolink-sdk";
    export function connect(fetch) {
      const client = new EvoLink({ apiKey: "sk-bench", baseUrl: "https://stub.invalid", fetch });
      const input = { prompt: ${PROMPT}, duration: 5, quality: "720p" };
      return () => client.tasks.submit({ model: "seedance-2.0-text-to-video", input, max_cost_usd: 5 });
    }`,
  fal: `
    import { createFalClient } from "@fal-ai/client";
    export function connect(fetch) {
      const client = createFalClient({ credentials: "bench", fetch });
      return () => client.queue.submit("owner/model", { input: { prompt: ${PROMPT}, duration: 5 } });
    }`,
  replicate: `
    import Replicate from "replicate";
    export function connect(fetch) {
      const client = new Replicate({ auth: "bench", baseUrl: "https://stub.invalid", fetch });
      return () => client.predictions.create({ model: "owner/model", input: { prompt: ${PROMPT}, duration: 5 } });
    }`,
  runway: `
    import Runway from "@runwayml/sdk";
    export function connect(fetch) {
      const client = new Runway({ apiKey: "bench", baseURL: "https://stub.invalid", fetch });
      return () => client.textToVideo.create({ model: "veo3", promptText: ${PROMPT}, duration: 8, ratio: "1280:720" });
    }`,
  "openai 7": openai("openai"),
  "openai 6": openai("openai6"),
  fetch: `
    export function connect(fetch) {
      const headers = { authorization: "Bearer bench", "content-type": "application/json" };
      const body = () => JSON.stringify({ model: "m", prompt: ${PROMPT}, duration: 5 });
      return async () => (await fetch("https://stub.invalid", { method: "POST", headers, body: body() })).json();
    }`,
};

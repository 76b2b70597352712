import { EvoLink } from "evolink-sdk";

const PNG = [0x89, 0x50, 0x4e, 0x47, 0x0d, 0x0a, 0x1a, 0x0a, 1];

export const connect = (baseUrl, options) =>
  new EvoLink({ apiKey: "sk-runtime", baseUrl, filesBaseUrl: baseUrl, ...options });

/** Price, upload, submit, wait, download and a batch, all under one signal. */
export async function runJob(evolink) {
  const { signal } = new AbortController();
  const request = {
    model: "doubao-seedream-5.0-lite",
    input: { prompt: "灯台", image_urls: [new Uint8Array(PNG)] },
  };
  const { total, pricing_quote } = await evolink.pricing.estimate(request, { signal });
  const upload = await evolink.files.upload(
    new Blob([new Uint8Array(PNG)]).stream(),
    {},
    { signal },
  );
  const { task_id } = await evolink.tasks.submit({ ...request, pricing_quote }, { signal });
  const statuses = [];
  const task = await evolink.tasks.wait(task_id, {
    signal,
    timeoutMs: 20_000,
    onProgress: ({ status }) => statuses.push(status),
  });
  const image = await (await evolink.files.download(task.results[0].url, { signal })).arrayBuffer();

  let completed = 0;
  const inputs = Array.from({ length: 50 }, (_, index) => ({ prompt: `shot ${index}` }));
  for await (const { task } of evolink.tasks.runBatch(
    { model: "z-image-turbo", inputs },
    { signal },
  ))
    if (task) completed++;
  return {
    price: total.uc,
    upload: upload.mime_type,
    polled: statuses.length > 1,
    image: String.fromCharCode(...new Uint8Array(image, 1, 3)),
    completed,
  };
}

import { r2Store } from "./examples/stores/r2.js";
import { connect } from "./job.js";

export default {
  async fetch(_request, { SERVICE, BUCKET }) {
    const store = r2Store(BUCKET);
    const evolink = connect(SERVICE, { store });
    const { results, warnings } = await evolink.tasks.run({
      model: "z-image-turbo",
      input: { prompt: "a" },
    });
    const [{ url, stored_key }] = results;
    const { body, headers } = await evolink.files.download(url);
    if (headers.has("content-length")) await BUCKET.put("direct", body);
    const sizes = (await BUCKET.list()).objects.map(({ size }) => size);
    const reads = [];
    for (const range of [undefined, "bytes=1-3", "bytes=-2"]) {
      const read = await store.get(stored_key, { range });
      reads.push([
        read.status,
        read.headers.get("content-type"),
        read.headers.get("content-range"),
        (await read.arrayBuffer()).byteLength,
      ]);
    }
    for (const _again of [1, 2]) await store.delete(stored_key);
    return Response.json({ warnings, sizes, reads, deleted: await store.get(stored_key, {}) });
  },
};

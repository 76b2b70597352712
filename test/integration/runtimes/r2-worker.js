import { r2Store } from "./examples/stores/r2.js";
import { connect } from "./job.js";

export default {
  async fetch(_request, { SERVICE, BUCKET }) {
    const evolink = connect(SERVICE, { store: r2Store(BUCKET, "https://cdn.test") });
    const { results, warnings } = await evolink.tasks.run({
      model: "z-image-turbo",
      input: { prompt: "a" },
    });
    const { body, headers } = await evolink.files.download(results[0].url);
    if (headers.has("content-length")) await BUCKET.put("direct", body);
    const { objects } = await BUCKET.list();
    return Response.json({
      warnings,
      url: results[0].stored_url,
      sizes: objects.map(({ size }) => size),
    });
  },
};

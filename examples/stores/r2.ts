// Keeps results in a private R2 bucket that is bound to a Worker. The handler serves them to their owners.
import type { ResultStore } from "evolink-sdk";

export function r2Store(bucket: R2Bucket): ResultStore {
  return {
    put: async ({ key, body, mime_type }) => {
      await bucket.put(key, body, { httpMetadata: { contentType: mime_type } });
    },

    get: async (key, { range }) => {
      const object = await bucket.get(key, range ? { range: new Headers({ range }) } : {});
      if (!object) return null;
      const { offset = 0, length = object.size } = (object.range ?? {}) as {
        offset?: number;
        length?: number;
      };
      const headers = new Headers({ "content-length": `${length}` });
      object.writeHttpMetadata(headers);
      if (range)
        headers.set("content-range", `bytes ${offset}-${offset + length - 1}/${object.size}`);
      return new Response(object.body, { status: range ? 206 : 200, headers });
    },

    delete: (key) => bucket.delete(key),
  };
}

// Keeps results in an R2 bucket that is bound to a Worker.
import type { Store } from "evolink-sdk";

/** `publicUrl` is the bucket's own domain. */
export function r2Store(bucket: R2Bucket, publicUrl: string): Store {
  return async ({ key, body, mime_type }) => {
    await bucket.put(key, body, { httpMetadata: { contentType: mime_type } });
    return `${publicUrl}/${key}`;
  };
}

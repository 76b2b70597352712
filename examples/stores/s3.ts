// Keeps results in an S3 bucket, or in any service that speaks its protocol.
import type { AwsClient } from "aws4fetch";
import type { Store } from "evolink-sdk";

/** `bucketUrl` is such as `https://my-bucket.s3.eu-west-1.amazonaws.com`. */
export function s3Store(aws: AwsClient, bucketUrl: string): Store {
  return async ({ key, body, size, mime_type }) => {
    const url = `${bucketUrl}/${key}`;
    // Only the headers are signed, so the body is never held in memory.
    const { headers } = await aws.sign(url, {
      method: "PUT",
      headers: { "content-type": mime_type, "x-amz-content-sha256": "UNSIGNED-PAYLOAD" },
    });
    headers.set("content-length", String(size));
    // Without `redirect` and `window`, Node keeps a copy of the body. Leave both out on Workers.
    const init = { method: "PUT", headers, body, duplex: "half", redirect: "error", window: null };
    const response = await fetch(url, init as RequestInit);
    if (!response.ok) throw new Error(`S3 answered ${response.status}: ${await response.text()}`);
    return url;
  };
}

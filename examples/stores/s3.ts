// Keeps results in a private S3 bucket, or in any service that speaks its protocol. The handler serves them to their owners.
import type { AwsClient } from "aws4fetch";
import type { ResultStore } from "evolink-sdk";

/**
 * `bucketUrl` is such as `https://my-bucket.s3.eu-west-1.amazonaws.com`. Allow the key to list the
 * bucket too, or S3 answers 403 for a file that is not there.
 */
export function s3Store(aws: AwsClient, bucketUrl: string): ResultStore {
  return {
    put: async ({ key, body, size, mime_type }) => {
      const url = `${bucketUrl}/${key}`;
      // Only the headers are signed, so the body is never held in memory.
      const { headers } = await aws.sign(url, {
        method: "PUT",
        headers: { "content-type": mime_type, "x-amz-content-sha256": "UNSIGNED-PAYLOAD" },
      });
      headers.set("content-length", String(size));
      // Without `redirect` and `window`, Node keeps a copy of the body. Leave both out on Workers.
      const init = {
        method: "PUT",
        headers,
        body,
        duplex: "half",
        redirect: "error",
        window: null,
      };
      await expectOk(await fetch(url, init as RequestInit));
    },

    get: async (key, { range }) => {
      const response = await aws.fetch(`${bucketUrl}/${key}`, { headers: range ? { range } : {} });
      return response.status === 404 ? null : response;
    },

    delete: async (key) => expectOk(await aws.fetch(`${bucketUrl}/${key}`, { method: "DELETE" })),
  };
}

async function expectOk(response: Response): Promise<void> {
  const text = await response.text();
  if (!response.ok) throw new Error(`S3 answered ${response.status}: ${text}`);
}

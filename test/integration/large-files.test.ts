import { once } from "node:events";
import { truncateSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { AwsClient } from "aws4fetch";
import { createSandbox } from "evolink-sdk/testing";
import { expect, onTestFinished, test, vi } from "vitest";
import { s3Store } from "../../examples/stores/s3.js";
import { start, succeed } from "../support/process.js";
import { serve } from "../support/serve.js";
import { png, temporaryFolder } from "../support/setup.js";
import { CONSUMER, HERE } from "./consumer.js";
import { freePort } from "./postgres.js";
import { bundle, startWorker } from "./workers.js";

const MIB = 2 ** 20;

/** A service whose results have so many MiB. */
async function service(mib, withLength) {
  const sandbox = createSandbox({ taskSeconds: 0 });
  const result = () => {
    let left = mib;
    const pull = (stream) =>
      left-- > 0 ? stream.enqueue(Buffer.concat([png()], MIB)) : stream.close();
    const headers = withLength
      ? { "content-length": `${mib * MIB}` }
      : { "transfer-encoding": "chunked" };
    return new Response(new ReadableStream({ pull }), { headers });
  };
  const { url, close } = await serve((request) =>
    request.url.includes("/results/") ? result() : sandbox.fetch(request),
  );
  onTestFinished(close);
  return url;
}

async function measure(...args) {
  const outfile = join(CONSUMER, "large-files.mjs");
  bundle("large-files.js", { platform: "node", packages: "external", outfile, write: true });
  return JSON.parse(await succeed(process.execPath, [outfile, ...args]));
}

test("the S3 recipe keeps a 500 MiB result private in MinIO, in flat memory, with or without a length", async () => {
  const address = `127.0.0.1:${await freePort()}`;
  const env = {
    MINIO_ROOT_USER: "example",
    MINIO_ROOT_PASSWORD: "example-secret",
    MINIO_BROWSER: "off",
    MINIO_UPDATE: "off",
  };
  const minio = process.env.MINIO ?? join(HERE, ".work/minio/bin/minio");
  const { child } = start(minio, ["server", temporaryFolder(), "--quiet", "--address", address], {
    env,
  });
  onTestFinished(() => child.kill("SIGKILL"));
  const aws = new AwsClient({
    accessKeyId: "example",
    secretAccessKey: "example-secret",
    service: "s3",
    region: "us-east-1",
  });
  const bucket = `http://${address}/results`;
  await vi.waitFor(
    async () => expect((await aws.fetch(bucket, { method: "PUT" })).status).toBe(200),
    30_000,
  );
  for (const withLength of [true, false]) {
    const { result, mib } = await measure("store", await service(500, withLength), bucket);
    expect(result.warnings).toEqual([]);
    const [{ stored_key: key, stored_url }] = result.results;
    const { headers } = await aws.fetch(`${bucket}/${key}`, { method: "HEAD" });
    expect([headers.get("content-length"), headers.get("content-type")]).toEqual([
      `${500 * MIB}`,
      "image/png",
    ]);
    expect(mib).toBeLessThan(250);
    expect([stored_url, (await fetch(`${bucket}/${key}`)).status]).toEqual([undefined, 403]);
    const store = s3Store(aws, bucket);
    const part = await store.get(key, { range: "bytes=1-3" });
    expect([part.status, await part.text()]).toEqual([206, "PNG"]);
    for (const _again of [1, 2]) await store.delete(key);
    expect(await store.get(key, {})).toBe(null);
  }
});

test.each([true, false])(
  "the R2 recipe stores, reads and deletes a result, and a download can go to a bucket (length: %s)",
  async (withLength) => {
    const worker = startWorker("r2-worker.js", {
      compatibilityDate: "2026-04-26",
      r2Buckets: ["BUCKET"],
      bindings: { SERVICE: await service(3, withLength) },
    });
    expect(await (await worker.dispatchFetch("http://worker.test")).json()).toEqual({
      warnings: [],
      reads: [
        [200, "image/png", null, 3 * MIB],
        [206, "image/png", `bytes 1-3/${3 * MIB}`, 3],
        [206, "image/png", `bytes ${3 * MIB - 2}-${3 * MIB - 1}/${3 * MIB}`, 2],
      ],
      deleted: null,
      sizes: withLength ? [3 * MIB, 3 * MIB] : [3 * MIB],
    });
  },
);

test("ten uploads of 95 MB at once take under 300 MB", async () => {
  const folder = temporaryFolder();
  for (let seed = 0; seed < 10; seed++) {
    writeFileSync(join(folder, `${seed}.png`), png(seed));
    truncateSync(join(folder, `${seed}.png`), 95e6);
  }
  let received = 0;
  const host = createServer((incoming, outgoing) => {
    incoming.on("data", (piece) => {
      received += piece.length;
    });
    incoming.on("end", () => outgoing.end('{"data":{"file_url":"https://a.invalid"}}'));
  });
  await once(host.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => host.close());
  const { mib } = await measure("upload", `http://127.0.0.1:${host.address().port}`, folder);
  expect(Math.round(received / 95e6)).toBe(10);
  expect(mib * MIB).toBeLessThan(300e6);
});

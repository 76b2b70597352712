// Prints the process's peak memory in MiB, after: large-files.js <store | upload> <service> <bucket or folder>
import { readdirSync } from "node:fs";
import { AwsClient } from "aws4fetch";
import { fileFromPath } from "evolink-sdk/node";
import { s3Store } from "./examples/stores/s3.js";
import { connect } from "./job.js";

const [what, service, place] = process.argv.slice(2);
const aws = new AwsClient({
  accessKeyId: "example",
  secretAccessKey: "example-secret",
  service: "s3",
  region: "us-east-1",
});
const evolink = connect(service, { store: s3Store(aws, place) });
const upload = async (name) => evolink.files.upload(await fileFromPath(`${place}/${name}`));
const result =
  what === "upload"
    ? await Promise.all(readdirSync(place).map(upload))
    : await evolink.tasks.run({ model: "z-image-turbo", input: { prompt: "a" } });
console.log(JSON.stringify({ result, mib: process.resourceUsage().maxRSS / 1024 }));

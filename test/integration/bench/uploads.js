// Ten uploads from one Buffer, in a process of their own. It sends its parent its peak memory in MB.
import { EvoLink } from "./sdk.js";

const [url] = process.argv.slice(2);
const { files } = new EvoLink({ apiKey: "sk-bench", baseUrl: url, filesBaseUrl: url });
const clip = Buffer.alloc(95e6, 1);
await Promise.all(Array.from({ length: 10 }, () => files.upload(clip, { mime_type: "video/mp4" })));
process.send((process.resourceUsage().maxRSS * 1024) / 1e6);

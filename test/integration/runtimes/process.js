import { fileJournal, saveResults } from "evolink-sdk/node";
import { connect, runJob } from "./job.js";

const [url, folder] = process.argv.slice(2);
const summary = await runJob(connect(url));
const evolink = connect(url, { journal: fileJournal(`${folder}/journal`) });
const task = await evolink.tasks.run({
  model: "z-image-turbo",
  input: { prompt: "a" },
  client_request_id: "order-1",
});
await saveResults(evolink, task, `${folder}/results`);
console.log(JSON.stringify(summary));

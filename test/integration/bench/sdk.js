// The build that this process measures. The sandbox is always this checkout's.
import { pathToFileURL } from "node:url";

export { createSandbox } from "../../../dist/testing.js";

export const ROOT = process.env.BENCH_ROOT;

const load = (entry) => import(pathToFileURL(`${ROOT}/dist/${entry}.js`));

export const { EvoLink, getModelReference, memoryJournal } = await load("index");
export const { createClient } = await load("browser");
export const { createJobs } = await load("jobs");
export const { createRouter } = await load("router");
export const { createHandler } = await load("server");
export const { sqlJournal } = await load("sql");
export const { createUploadRelay } = await load("tools");
export const pricing = await load("pricing");

import { mkdirSync } from "node:fs";
import { resolve } from "node:path";

const { EVOLINK_API_KEY, PORT = 5173, STUDIO_DATA = ".evolink" } = process.env;

export const isLive = Boolean(EVOLINK_API_KEY?.trim());
export const port = Number(PORT);
export const folder = resolve(STUDIO_DATA, isLive ? "live" : "sandbox");

mkdirSync(folder, { recursive: true, mode: 0o700 });

import type { Journal } from "evolink-sdk";
import { Redis } from "ioredis";

export const QUEUE = "generations";

export const redis = new Redis(process.env.REDIS_URL ?? "redis://127.0.0.1:6379", {
  maxRetriesPerRequest: null,
});

/** It is as durable as the server: run Redis with `appendonly yes` and `maxmemory-policy noeviction`. */
export const journal: Journal = {
  get: (key) => redis.get(key),
  set: (key, value) => redis.set(key, value),
  setIfAbsent: async (key, value) => (await redis.set(key, value, "NX")) === "OK",
};

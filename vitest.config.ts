import { availableParallelism } from "node:os";
import { fileURLToPath } from "node:url";
import { defineConfig } from "vitest/config";

const source = (path: string): string => fileURLToPath(new URL(`./src/${path}`, import.meta.url));

// Tests import the package by its public names. The integration tests get the packed build instead.
const alias = [
  { find: /^evolink-sdk$/, replacement: source("index.ts") },
  { find: /^evolink-sdk\/(.*)$/, replacement: source("$1/index.ts") },
];

export default defineConfig({
  test: {
    maxWorkers: Math.min(availableParallelism(), 4),
    projects: [
      { resolve: { alias }, test: { name: "unit", include: ["test/*.test.ts"], testTimeout: 60_000, isolate: false } },
      {
        resolve: { alias },
        test: { name: "conformance", include: ["test/conformance/*.test.ts"], testTimeout: 60_000 },
      },
      {
        test: {
          name: "integration",
          include: ["test/integration/*.test.ts"],
          testTimeout: 600_000,
          hookTimeout: 600_000,
          fileParallelism: false,
        },
      },
    ],
  },
});

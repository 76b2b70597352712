import { availableParallelism } from "node:os";
import { fileURLToPath } from "node:url";
import { defineConfig } from "vitest/config";

const file = (path: string): string => fileURLToPath(new URL(path, import.meta.url));

// Tests import the package by its public names. The integration tests also install the packed build.
export const alias = [
  { find: /^evolink-sdk$/, replacement: file("src/index.ts") },
  { find: /^evolink-sdk\/pricing$/, replacement: file("src/pricing/engine/index.ts") },
  { find: /^evolink-sdk\/(.*)$/, replacement: file("src/$1/index.ts") },
];

const project = (name: string, folder: string, timeout: number, more: object = {}) => ({
  resolve: { alias },
  test: {
    name,
    include: [`${folder}/**/*.test.ts`],
    testTimeout: timeout,
    hookTimeout: timeout,
    ...more,
  },
});

export default defineConfig({
  test: {
    maxWorkers: Math.min(availableParallelism(), 4),
    projects: [
      project("unit", "test", 120_000, {
        isolate: false,
        exclude: ["test/{processes,conformance,integration}/**"],
      }),
      project("processes", "test/processes", 120_000, { fileParallelism: false }),
      project("conformance", "test/conformance", 120_000),
      project("integration", "test/integration", 600_000, {
        fileParallelism: false,
        exclude: ["**/{node_modules,.work}/**"],
        globalSetup: "test/integration/consumer.ts",
      }),
    ],
  },
});

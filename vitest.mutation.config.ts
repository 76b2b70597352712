// The tests that `npm run mutate` runs: those of the code that handles money, without the slowest.
import { defineConfig } from "vitest/config";
import { alias } from "./vitest.config.js";

export default defineConfig({
  resolve: { alias },
  test: {
    include: [
      "test/{purchase,orders,journal,sql,router,ai-sdk,jobs,server,tasks,tools,pricing}/**/*.test.ts",
    ],
    exclude: ["**/{large-batches,shared-reads}.test.ts"],
    isolate: false,
    testTimeout: 120_000,
  },
});

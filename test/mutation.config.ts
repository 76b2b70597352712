// The tests that `npm run mutate` runs against each mutant. Those that take seconds are left out.
import { defineConfig } from "vitest/config";
import { alias } from "../vitest.config.js";

export default defineConfig({
  resolve: { alias },
  test: {
    include: [
      "test/{purchase,ledger,orders,sql,router,ai-sdk,jobs,server,account-mcp}/**/*.test.ts",
      "test/pricing/quotes.test.ts",
      "test/http/wire.test.ts",
    ],
    exclude: ["**/*simulation*", "**/large-batches*", "**/journal/stored*"],
    testTimeout: 10_000,
    isolate: false,
  },
});

// The layers of src/, from the top. A layer imports only from itself and from those below it.
const LAYERS = [
  "(cli|browser)/",
  "server/",
  "(ai-sdk|jobs|tools)/",
  "(router|account-mcp|testing|node|sql|media)/",
  "(index\\.ts|client/client)",
  "(models|account)/",
  "tasks/[^/]+$",
  "purchase/",
  "orders/",
  "client/context",
  "journal/",
  "pricing/",
  "(catalog|tasks/service)/",
  "files/",
  "(http|batch)/",
  "core/",
];

const within = (layers) => `^src/(${layers.join("|")})`;
const forbid = (name, from, to) => ({ name, severity: "error", from, to });

export default {
  forbidden: [
    forbid("no-circles", {}, { circular: true }),
    forbid("in-a-layer", { path: "^src/", pathNot: within(LAYERS) }, {}),
    ...LAYERS.slice(1).map((layer, above) =>
      forbid(
        "imports-point-down",
        { path: within([layer]) },
        { path: within(LAYERS.slice(0, above + 1)) },
      ),
    ),
    forbid(
      "cli-uses-public-entries",
      { path: "^src/cli/" },
      { path: "^src/", pathNot: "^src/cli/|/index\\.ts$" },
    ),
    forbid(
      "browser-imports-only-types",
      { path: "^src/browser/" },
      { pathNot: "^src/browser/", dependencyTypesNot: ["type-only"] },
    ),
    forbid(
      "engine-does-no-io",
      { path: "^src/pricing/engine/" },
      { path: "^src/(http/|files/|pricing/[^/]+$)" },
    ),
  ],
  options: {
    doNotFollow: { path: "node_modules" },
    tsPreCompilationDeps: true,
    tsConfig: { fileName: "tsconfig.json" },
  },
};

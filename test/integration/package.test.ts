// The package as users get it: what it holds, how it installs, and what compiles against it.
import { mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { transformSync } from "esbuild";
import { expect, test } from "vitest";
import { start, succeed } from "../support/process.js";
import { ROOT } from "../support/programs.js";
import { temporaryFolder } from "../support/setup.js";
import { CONSUMER, install, TARBALL } from "./consumer.js";

const read = (path) => readFileSync(join(ROOT, path), "utf8");

const ENTRIES = Object.keys(JSON.parse(read("package.json")).exports).filter(
  (entry) => !entry.endsWith(".json"),
);

async function compile(name, include, compilerOptions) {
  const path = join(CONSUMER, `tsconfig.${name}.json`);
  writeFileSync(path, JSON.stringify({ extends: "./tsconfig.json", include, compilerOptions }));
  const { stdout, code } = await start(join(ROOT, "node_modules/.bin/tsc"), ["--project", path])
    .ended;
  expect([stdout, code]).toEqual(["", 0]);
}

test("the tarball holds the build and its documents", async () => {
  const files = (await succeed("tar", ["-tzf", TARBALL])).trim().split("\n");
  expect(
    files
      .filter((file) => !/^package\/docs\/[\w-]+\.(md|jpg)$/.test(file))
      .filter((file) => !/^package\/dist\/(cjs\/)?[\w-]+\.(js|d\.ts)$/.test(file))
      .sort(),
  ).toEqual(
    [
      "CHANGELOG.md",
      "LICENSE",
      "README.md",
      "dist/THIRD-PARTY-LICENSES.md",
      "dist/cjs/package.json",
      "package.json",
    ].map((name) => `package/${name}`),
  );
  expect(files).toContain("package/docs/jobs.md");
});

test.each([
  ["the tarball", TARBALL],
  ["a git URL", `git+${pathToFileURL(ROOT).href.replace(/\/$/, "")}`],
])(
  "installed from %s in an empty folder, it runs the quickstart by import and by require",
  async (_what, source) => {
    const cwd = temporaryFolder();
    writeFileSync(join(cwd, "package.json"), "{}");
    await install(cwd, source);
    for (const [file, format] of [
      ["quickstart.mjs", "esm"],
      ["quickstart.cjs", "cjs"],
    ]) {
      writeFileSync(
        join(cwd, file),
        transformSync(read("examples/quickstart.ts"), { loader: "ts", format }).code,
      );
      expect(await succeed(process.execPath, [file], { cwd })).toMatch(/Price: .*Saved .*\.png/s);
    }
    const entries = ENTRIES.map((entry) => `await import("evolink-sdk${entry.slice(1)}");`).join(
      "",
    );
    await succeed(process.execPath, ["--input-type=module", "--eval", entries], { cwd });
    expect(
      await succeed("npx", ["--no-install", "evolink-sdk", "--sandbox", "balance"], { cwd }),
    ).toContain("credits");
  },
);

test.each([
  ["node", { lib: ["es2022"], types: ["node"] }],
  ["dom", { lib: ["es2022", "dom"], types: [], module: "esnext", moduleResolution: "bundler" }],
  ["workers", { lib: ["es2022"], types: ["@cloudflare/workers-types"] }],
])("its types hold with skipLibCheck off under %s types", async (name, options) => {
  const lines = ENTRIES.map(
    (entry, index) => `export * as entry${index} from "evolink-sdk${entry.slice(1)}";`,
  );
  writeFileSync(
    join(CONSUMER, "entries.ts"),
    `${lines.join("\n")}\nimport { EvoLink } from "evolink-sdk";\nnew EvoLink({ fetch });`,
  );
  await compile(name, ["entries.ts"], options);
});

test("every example compiles", async () => {
  await succeed(join(ROOT, "node_modules/.bin/tsc"), ["--project", join(ROOT, "examples/studio")]);
  const options = { skipLibCheck: true, noUncheckedIndexedAccess: true };
  await compile(
    "examples",
    ["examples/*.ts", "examples/stores/s3.ts", "examples/dbos-job", "examples/bullmq-worker"],
    {
      ...options,
      lib: ["es2023", "dom", "dom.iterable", "dom.asynciterable"],
      types: ["node"],
    },
  );
  await compile("worker", ["examples/cloudflare-worker", "examples/stores/r2.ts"], {
    ...options,
    lib: ["es2022"],
    types: ["@cloudflare/workers-types"],
  });
});

test.each([
  ["router", /Made by .*\.mp4/],
  ["ai-sdk", /3 pictures/],
  ["opentelemetry", /evolink task.*cost_usd/s],
])("the %s example runs on the sandbox with no key", async (name, printed) => {
  expect(
    await succeed(process.execPath, ["--import", "tsx", `examples/${name}.ts`], { cwd: CONSUMER }),
  ).toMatch(printed);
});

test.each(["ai", "ai6"])("the provider's types fit those of %s", async (name) => {
  const source = `
    import { createProviderRegistry, customProvider, experimental_generateSpeech, experimental_generateVideo, generateImage } from "${name}";
    import { EvoLink } from "evolink-sdk";
    import { createProvider, type EvoLinkProviderOptions } from "evolink-sdk/ai-sdk";
    const provider = createProvider(new EvoLink());
    const evolink: EvoLinkProviderOptions = { budgets: [{ id: "a", limit_usd: 1 }], input: { n: 1 } };
    const model = createProviderRegistry({ provider }).imageModel("provider:mj-v7");
    await generateImage({ model, prompt: "a", providerOptions: { evolink } });
    globalThis.AI_SDK_DEFAULT_PROVIDER = customProvider({ fallbackProvider: provider });
    globalThis.AI_SDK_DEFAULT_PROVIDER = provider;
    await generateImage({ model: provider.image(["mj-v7", "z-image-turbo"]), prompt: "a" });
    await experimental_generateVideo({ model: provider.video("auto"), prompt: "a" });
    await experimental_generateSpeech({ model: provider.speech("qwen3-tts-vd"), text: "a" });
    // @ts-expect-error A speech model makes no pictures.
    await generateImage({ model: provider.speech("qwen3-tts-vd"), prompt: "a" });`;
  writeFileSync(join(CONSUMER, `with-${name}.ts`), source);
  await compile(name, [`with-${name}.ts`], { skipLibCheck: true, types: ["node"] });
});

test("the handler's type types the browser's offers and inputs", async () => {
  const source = `
    import { createClient } from "evolink-sdk/browser";
    import { createHandler } from "evolink-sdk/server";
    declare const jobs: import("evolink-sdk/jobs").Jobs;
    const handler = createHandler(jobs, {
      user: () => "ann",
      offers: {
        clip: { model: "seedance-2.0-image-to-video", fields: ["prompt", "image_urls", "duration"], fixed: { quality: "720p" } },
        picture: { type: "image", fields: ["prompt"] },
      },
    });
    const api = createClient<typeof handler>({ baseUrl: "/" });
    const job = await api.start("clip", { prompt: "a", image_urls: [new Blob(), "an id"], duration: 5 });
    const offer: "clip" = job.offer;
    await createClient({ baseUrl: "/" }).start("any", { name: 1 });
    // @ts-expect-error It is not on offer.
    await api.form("song");
    // @ts-expect-error It is fixed.
    await api.price("clip", { quality: "1080p" });
    // @ts-expect-error It is text.
    await api.start("picture", { prompt: 1 });`;
  writeFileSync(join(CONSUMER, "shop.ts"), source);
  await compile("shop", ["shop.ts"], { skipLibCheck: true, types: ["node"] });
});

/** The examples in the source's comments, each with imports for the public names that it uses. */
async function commentExamples() {
  const exported = new Map([["McpServer", "@modelcontextprotocol/sdk/server/mcp.js"]]);
  for (const entry of ENTRIES.toReversed()) {
    const types = readFileSync(
      join(CONSUMER, `node_modules/evolink-sdk/dist/${entry.slice(2) || "index"}.d.ts`),
      "utf8",
    );
    for (const [, names] of types.matchAll(/^export \{(.*?)\}/gm))
      for (const name of names.match(/\w+(?=,|\s*$)/g))
        exported.set(name, `evolink-sdk${entry.slice(1)}`);
  }
  const sources = readdirSync(join(ROOT, "src"), { recursive: true }).filter((name) =>
    name.endsWith(".ts"),
  );
  const examples = sources.flatMap((path) =>
    [...read(`src/${path}`).matchAll(/```ts\n(.*?)```/gs)].map(([, block], index) => {
      const code = block.replace(/^ *\* ?/gm, "");
      const imports = [...new Set(code.match(/\w+/g))].flatMap((name) =>
        exported.has(name) ? `import { ${name} } from "${exported.get(name)}";` : [],
      );
      return [`${path.replace(/\W/g, "-")}-${index}.ts`, `${imports.join("\n")}\n${code}`];
    }),
  );
  expect(examples.length).toBeGreaterThan(70);
  return examples;
}

test("every TypeScript block of the README, the docs and the comments compiles", async () => {
  const pages = [
    "README.md",
    ...readdirSync(join(ROOT, "docs")).flatMap((name) =>
      name.endsWith(".md") ? `docs/${name}` : [],
    ),
  ];
  const blocks = pages.flatMap((page) =>
    [...read(page).matchAll(/^```ts\n(.*?)^```/gms)].map(([, code], index) => [
      `${page.replace(/\W/g, "-")}-${index + 1}.ts`,
      code,
    ]),
  );
  expect(blocks.length).toBeGreaterThan(10);
  blocks.push(...(await commentExamples()));
  // What a block may take from the ones before it.
  const given = `
    declare const evolink: import("evolink-sdk").EvoLink;
    declare const account: import("evolink-sdk/account-mcp").AccountMcpClient;
    declare const mcpClient: ConstructorParameters<typeof import("evolink-sdk/account-mcp").AccountMcpClient>[0];
    declare const router: import("evolink-sdk/router").Router;
    declare const jobs: import("evolink-sdk/jobs").Jobs;
    declare const session: (request: Request) => Promise<{ id: string } | null>;
    declare const pool: import("pg").Pool;
    declare const taskId: string;`;
  mkdirSync(join(CONSUMER, "blocks"), { recursive: true });
  writeFileSync(join(CONSUMER, "blocks/given.d.ts"), given);
  for (const [name, code] of blocks)
    writeFileSync(join(CONSUMER, "blocks", name), `${code}\nexport {};`);
  await compile("blocks", ["blocks"], { skipLibCheck: true, types: ["node"] });
});

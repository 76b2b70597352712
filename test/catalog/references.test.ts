import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { setup } from "../support/setup.js";

test("the bundled references are the data files, in their order", () => {
  const inFiles = ["image", "video", "audio"].flatMap((kind) =>
    JSON.parse(readFileSync(`src/catalog/data/${kind}.json`, "utf8")),
  );
  expect(setup().evolink.models.references()).toStrictEqual(inFiles);
});

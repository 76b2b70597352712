import { filetypemime } from "magic-bytes.js";
import { createTree } from "magic-bytes.js/dist/model/pattern-tree.js";
import { expect, test } from "vitest";
import { setup } from "../support/setup.js";

// Version 0.1 asked this version of magic-bytes.js for a file's type, which is in its request hashes.
const { noOffset, offset } = createTree();
const signaturesOf = ({ matches, bytes }, start) => [
  ...(matches ? [start] : []),
  ...Object.entries(bytes).flatMap(([byte, next]) => signaturesOf(next, [...start, +byte || 0])),
];
const signatures = [...signaturesOf(noOffset, []), ...signaturesOf(offset["0x04"], [9, 9, 9, 9])];

const releasedType = (bytes) =>
  /ftyp(hei|mif1)/.test(String.fromCharCode(...bytes))
    ? "image/heic"
    : filetypemime(bytes)[0]?.split(";")[0].replace("x-wav", "wav");

test("every signature, whole or with a wrong last byte, gives the type that it gave in 0.1", async () => {
  const { evolink } = setup();
  const typeOf = (bytes) =>
    evolink.files.upload(bytes).then(
      ({ mime_type }) => mime_type,
      ({ message }) => /The file is (\S+)\. /.exec(message)?.[1],
    );
  expect(signatures).toHaveLength(146);
  for (const signature of signatures) {
    for (const head of [signature, signature.with(-1, 9)]) {
      const bytes = Uint8Array.from([...head, 9, 9]);
      expect(await typeOf(bytes), `${head}`).toBe(releasedType(bytes));
    }
  }
});

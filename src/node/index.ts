/**
 * Helpers for runtimes with a disk: Node, Bun and Deno.
 *
 * @module evolink-sdk/node
 */
export { allowedFolders, fileFromPath } from "./file-from-path.js";
export { fileJournal } from "./file-journal.js";
export { folderStore } from "./folder-store.js";
export { saveResults } from "./save-results.js";

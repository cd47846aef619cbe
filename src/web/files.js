/**
 * Gathers dropped files and folders, and sorts out what belongs to a model.
 *
 * @typedef {{path: string, file: File}} Item
 */
import { Problem } from "./daemon.js";
import { extensions } from "./schema.js";
import { listZip } from "./zip.js";

/** A model that is larger is not searched for names, and gets every file that could be its own. */
const MAX_SEARCHED_BYTES = 64e6;

/**
 * @param {FileSystemEntry} entry
 * @returns {Promise<Item[]>}
 */
async function walk(entry) {
  if (entry.isFile) {
    const leaf = /** @type {FileSystemFileEntry} */ (entry);
    const file = await new Promise((resolve, reject) => leaf.file(resolve, reject));
    return [{ path: entry.fullPath.slice(1), file }];
  }
  const reader = /** @type {FileSystemDirectoryEntry} */ (entry).createReader();
  const items = [];
  for (;;) {
    /** @type {FileSystemEntry[]} */
    const batch = await new Promise((resolve, reject) => reader.readEntries(resolve, reject));
    if (batch.length === 0) return items;
    for (const child of batch) items.push(...(await walk(child)));
  }
}

/** @param {File} file */
export function itemOf(file) {
  return { path: file.webkitRelativePath || file.name, file };
}

/**
 * Call it during the drop event, after which the browser empties `transfer`.
 * @param {DataTransfer} transfer
 */
export async function droppedItems(transfer) {
  const found = [...transfer.items].map((item) => {
    const [entry, file] = [item.webkitGetAsEntry(), item.getAsFile()];
    return entry?.isDirectory ? walk(entry) : file ? [itemOf(file)] : [];
  });
  return (await Promise.all(found)).flat();
}

/** @param {string} path In lower case, with its dot. */
function extensionOf(path) {
  return /\.[^./]*$/.exec(path)?.[0].toLowerCase() ?? "";
}

/** @param {{path: string}} item */
function formatOf({ path }) {
  return extensions.models.find(({ extension }) => extension === extensionOf(path));
}

/** @param {{path: string}} item */
function isVisible({ path }) {
  return !/(^|\/)(\.|__MACOSX\/)/.test(path);
}

/**
 * Makes a test of whether these models may use a file. Which file serves a path is the daemon's to
 * say, so the test errs toward yes: it asks only that the models or their material files mention
 * it. An image may be named with another extension, tile number or encoding of accents, so for
 * images and buffers the ASCII words of the name are enough.
 * @param {Item[]} models
 * @param {Item[]} others
 * @returns {Promise<(item: {path: string}) => boolean>}
 */
async function makeSideFileTest(models, others) {
  const users = models.filter((model) => formatOf(model)?.side_files);
  const hasObj = users.some(({ path }) => extensionOf(path) === ".obj");
  const isLibrary = (/** @type {string} */ path) => hasObj && extensionOf(path) === ".mtl";
  const sources = [...users, ...others.filter(({ path }) => isLibrary(path))];
  const isSearched = sources.reduce((sum, { file }) => sum + file.size, 0) <= MAX_SEARCHED_BYTES;
  const texts = isSearched && others.length > 0 ? sources.map(({ file }) => file.text()) : [];
  // Without its zero bytes, UTF-16 reads as ASCII.
  const text = (await Promise.all(texts)).join("\n").replaceAll("\0", "").toLowerCase();

  return ({ path }) => {
    const name = path
      .slice(path.lastIndexOf("/") + 1)
      .normalize()
      .toLowerCase();
    const extension = extensionOf(name);
    const stem = name.slice(0, -extension.length);
    const words = stem.match(/[a-z]+/g) ?? stem.match(/^\d+/) ?? [];
    if (users.length === 0 || isLibrary(path)) return users.length > 0;
    if (extension === ".bin" || extensions.images.includes(extension))
      return !isSearched || words.every((word) => text.includes(word));
    return extension !== "" && (text.includes(name) || text.includes(encodeURI(name)));
  };
}

/**
 * Sorts files into what is uploaded together, the archives that go alone, and what is left out.
 * @param {Item[]} items
 * @returns {Promise<{models: Item[], sides: Item[], archives: Item[], unused: Item[]}>} The
 *     preferred model is first. Hidden files are in none of the lists.
 */
export async function sortFiles(items) {
  /** @type {Record<"models" | "sides" | "archives" | "unused", Item[]>} */
  const sorted = { models: [], sides: [], archives: [], unused: [] };
  if (items.length === 1) return { ...sorted, models: items };
  const visible = items.filter(isVisible).sort((a, b) => (a.path < b.path ? -1 : 1));
  for (const format of extensions.models.filter(({ archive }) => !archive))
    sorted.models.push(...visible.filter((item) => formatOf(item) === format));
  const others = visible.filter((item) => formatOf(item)?.archive ?? true);
  const isSideFile = await makeSideFileTest(sorted.models, others);
  for (const item of others) {
    /** @type {{path: string}[] | null} */
    const entries = formatOf(item) ? await listZip(item.file).catch(() => null) : [item];
    if (!entries || entries.filter(isVisible).some(formatOf)) sorted.archives.push(item);
    else sorted[entries.some(isSideFile) ? "sides" : "unused"].push(item);
  }
  if (sorted.models.length + sorted.archives.length > 0) return sorted;
  const known = extensions.models.map(({ extension }) => extension).join(" ");
  throw new Problem(`None of them is a model. Add a file that ends in one of ${known}`);
}

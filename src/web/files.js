/**
 * Gathers dropped files and folders, and finds the model among them.
 *
 * @typedef {{path: string, file: File}} Item
 */
import { Problem } from "./daemon.js";

/** In the daemon's order of preference: earlier formats keep more of a model's appearance. */
const EXTENSIONS = "glb gltf 3mf obj fbx dae ply off stl 3ds step stp zip".split(" ");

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

/** @param {Item} item */
function rank({ path }) {
  return EXTENSIONS.findIndex((extension) => path.toLowerCase().endsWith(`.${extension}`));
}

/**
 * Leaves out hidden files. The daemon draws every model, and counts copies of one once.
 * @param {Item[]} items
 * @returns {Item[]} The preferred model, then the other files.
 */
export function modelFirst(items) {
  if (items.length === 1) return items;
  const visible = items.filter(({ path }) => !/(^|\/)(\.|__MACOSX\/)/.test(path));
  const ranked = visible.filter((item) => rank(item) >= 0).sort((a, b) => rank(a) - rank(b));
  const [model] = ranked;
  if (!model)
    throw new Problem(`None of these is a model; add one of ${EXTENSIONS.join(", ")}.`, "mesh");
  return [model, ...visible.filter((item) => item !== model)];
}

/**
 * Stores dropped or chosen models, and puts one on the stage. Several become the parts of one
 * model. No file is passed over without a word.
 *
 * @typedef {import("./files.js").Item} Item
 * @typedef {{model: import("./model.js").Description, isNew: boolean}} Stored
 */
import { call, meshPath, post, Problem } from "./daemon.js";
import { byteSize, counted, find } from "./dom.js";
import { droppedItems, itemOf, sortFiles } from "./files.js";
import { closeLibrary, openLibrary } from "./library.js";
import { rememberModel } from "./model.js";
import { dismiss, notify, notifyOfWork } from "./notices.js";
import { report } from "./problems.js";
import { chooseModel } from "./switching.js";

const MAX_NAMES = 4;
const SUMMARY = "upload";

/** @param {Item[]} items */
function namesOf(items) {
  const names = items.slice(0, MAX_NAMES).map(({ file }) => file.name);
  const last = items.length > MAX_NAMES ? `${items.length - MAX_NAMES} more` : names.pop();
  return names.length > 0 ? `${names.join(", ")} and ${last}` : String(last);
}

/**
 * @param {Item[]} models
 * @param {Item[]} sides
 * @param {AbortController} work
 * @returns {Promise<Stored>}
 */
async function store(models, sides, work) {
  const form = new FormData();
  for (const { file, path } of models) form.append("mesh", file, path);
  for (const { file, path } of sides) form.append("side", file, path);
  const show = notifyOfWork(work, `Opening ${namesOf(models)}`);
  const showProgress = (/** @type {number} */ sent, /** @type {number} */ total) =>
    sent < total ? show(`${byteSize(sent)} of ${byteSize(total)}`, sent / total) : show("Reading…");
  const reply = await post("v1/meshes", form, showProgress, work.signal).finally(() =>
    dismiss(work),
  );
  const model = await reply.json();
  rememberModel(model);
  return { model, isNew: reply.status === 201 };
}

/**
 * Stores each as a model of its own, and reports those that fail.
 * @param {Item[]} models
 * @param {Item[]} sides
 * @param {AbortController} work
 */
async function storeEach(models, sides, work) {
  const stored = [];
  for (const model of models) {
    try {
      const own = await sortFiles([model, ...sides]);
      stored.push(await store([model], own.sides, work));
      dismiss(`${SUMMARY} ${model.path}`);
    } catch (error) {
      if (work.signal.aborted) break;
      report(`${SUMMARY} ${model.path}`, `${model.file.name} cannot be opened`, error);
    }
  }
  return stored;
}

/**
 * @param {Stored} whole
 * @param {Item[]} models
 * @param {Item[]} sides
 */
async function separate(whole, models, sides) {
  dismiss(SUMMARY);
  const stored = await storeEach(models, sides, new AbortController());
  if (stored.length === 0) return;
  chooseModel(stored[0].model.name);
  if (whole.isNew && stored.length === models.length)
    await call(meshPath(whole.model.name), { method: "DELETE" });
  openLibrary();
}

/**
 * Says what became of several models that were stored as one.
 * @param {Item[]} models
 * @param {import("./model.js").Description} whole
 */
function describeParts(models, whole) {
  const isPart = (/** @type {Item} */ { file }) =>
    whole.parts.some(({ name }) => name.normalize().endsWith(file.name.normalize()));
  const note = `${namesOf(models)} are shown as one model.`;
  return models.every(isPart) ? note : `${note} Those that look like copies are drawn once.`;
}

/** @param {Item[]} items */
async function upload(items) {
  const { models, sides, archives, unused } = await sortFiles(items);
  const work = new AbortController();
  // When the daemon refuses several together, trying each alone finds the one at fault.
  const whole = models.length > 1 ? await store(models, sides, work).catch(() => null) : null;
  const stored = whole ? [whole] : await storeEach(models, sides, work);
  stored.push(...(await storeEach(archives, [], work)));
  if (stored.length === 0) return;
  chooseModel(stored[0].model.name);

  const notes = [];
  /** @type {import("./notices.js").Actions} */
  const actions = {};
  if (whole) {
    notes.push(describeParts(models, whole.model));
    actions["Open separately"] = () => separate(whole, models, sides).catch(reportFailure);
  }
  if (stored.length > 1) {
    notes.push("The rest are in the library.");
    actions["Show the library"] = openLibrary;
  }
  const pronoun = unused.length > 1 ? "them" : "it";
  if (unused.length > 0)
    notes.push(`Not uploaded, since no model uses ${pronoun}: ${namesOf(unused)}.`);
  const title = `Opened ${counted(stored.length + (whole ? models.length - 1 : 0), "model")}`;
  if (notes.length > 0) notify(SUMMARY, "advice", title, notes.join(" "), actions);
}

/** @param {unknown} error */
function reportFailure(error) {
  const isOfFile = error instanceof DOMException;
  const cause = isOfFile ? new Problem("The browser could not read them from the disk.") : error;
  report(SUMMARY, "These files cannot be opened", cause);
}

/** @param {Item[] | Promise<Item[]>} items */
function open(items) {
  closeLibrary();
  dismiss(SUMMARY);
  Promise.resolve(items).then(upload).catch(reportFailure);
}

/** @param {string} id Of a file input, which the buttons of the class `open-ID` stand for. */
function connectChooser(id) {
  const chooser = find(`#${id}`, HTMLInputElement);
  for (const button of document.querySelectorAll(`.open-${id}`))
    button.addEventListener("click", () => chooser.click());
  chooser.addEventListener("change", () => {
    if (chooser.files?.length) open([...chooser.files].map(itemOf));
    chooser.value = "";
  });
}

/** @param {DragEvent} event */
function follow(event) {
  if (!event.dataTransfer?.types.includes("Files")) return;
  event.preventDefault();
  document.body.classList.toggle("dropping", event.type === "dragover");
  if (event.type === "drop") open(droppedItems(event.dataTransfer));
}

export function startUpload() {
  connectChooser("files");
  connectChooser("folder");
  addEventListener("dragenter", follow);
  addEventListener("dragover", follow);
  addEventListener("dragleave", follow);
  addEventListener("drop", follow);
}

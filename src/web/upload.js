/** Stores a dropped or chosen model, and puts it on the stage. */
import { callForJson, Problem } from "./daemon.js";
import { find } from "./dom.js";
import { droppedItems, itemOf, modelFirst } from "./files.js";
import { remember } from "./library.js";
import { showProblem } from "./problems.js";
import { CLEAR_MODEL_FIELDS } from "./row.js";
import * as state from "./state.js";

let sending = new AbortController();

/**
 * @param {import("./files.js").Item[]} items
 * @param {AbortSignal} signal
 */
async function store(items, signal) {
  const [model, ...sides] = modelFirst(items);
  const body = new FormData();
  body.append("mesh", model.file, model.path);
  for (const { file, path } of sides) body.append("side", file, path);
  const { name } = await callForJson("v1/meshes", { method: "POST", body, signal });
  remember(name, model.file.name);
  state.change({ ...CLEAR_MODEL_FIELDS, "camera.zoom": undefined, mesh: name });
}

/** @param {import("./files.js").Item[]} items */
async function upload(items) {
  if (items.length === 0) return;
  sending.abort();
  sending = new AbortController();
  const { signal } = sending;
  showBusy(true);
  await store(items, signal).catch((error) =>
    showProblem(error instanceof Problem ? new Problem(error.message, "mesh") : error),
  );
  if (!signal.aborted) showBusy(false);
}

/** @param {boolean} isBusy */
function showBusy(isBusy) {
  document.body.classList.toggle("uploading", isBusy);
  find("#open-files", HTMLElement).textContent = isBusy ? "Uploading…" : "Open model…";
}

/** @param {string} id Of a file input, which the button `open-ID` stands for. */
function connectChooser(id) {
  const chooser = find(`#${id}`, HTMLInputElement);
  find(`#open-${id}`, HTMLElement).addEventListener("click", () => chooser.click());
  chooser.addEventListener("change", () => {
    upload([...(chooser.files ?? [])].map(itemOf));
    chooser.value = "";
  });
}

/** @param {DragEvent} event */
function follow(event) {
  if (!event.dataTransfer?.types.includes("Files")) return;
  event.preventDefault();
  document.body.classList.toggle("dropping", event.type === "dragover");
  if (event.type === "drop") droppedItems(event.dataTransfer).then(upload, showProblem);
}

export function startUpload() {
  connectChooser("files");
  connectChooser("folder");
  addEventListener("dragenter", follow);
  addEventListener("dragover", follow);
  addEventListener("dragleave", follow);
  addEventListener("drop", follow);
}

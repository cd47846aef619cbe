/**
 * The description of the model on the stage, and what to call a model.
 *
 * @typedef {object} Description
 * @property {string} name
 * @property {string} hash
 * @property {string | null} filename
 * @property {string} created
 * @property {string} format
 * @property {number} triangles
 * @property {number} lines
 * @property {number} points
 * @property {{min: number[], max: number[]}} bounds
 * @property {string} up
 * @property {number} plates
 * @property {{name: string, triangles: number}[]} parts
 * @property {{name: string, duration: number}[]} clips
 * @property {string[]} cameras
 * @property {string[]} variants
 * @property {string[]} materials
 * @property {string[]} warnings
 */
import { callForJson, meshPath } from "./daemon.js";
import { caption, counted } from "./dom.js";
import * as state from "./state.js";

/** @type {Map<string, Description>} The latest that was seen under each name. */
const known = new Map();

/** @type {{name: string, done: Promise<void>} | null} */
let loading = null;

export function currentModel() {
  return known.get(state.get("mesh") ?? "");
}

/** @param {Description} description */
export function rememberModel(description) {
  known.set(description.name, description);
}

/** @param {string} name */
export function forgetModel(name) {
  known.delete(name);
  if (loading?.name === name) loading = null;
}

/** Fetches the description once for each switch of model, and again after a failure. */
export function loadModel() {
  const name = state.get("mesh") ?? "";
  const describe = async () => {
    try {
      known.set(name, await callForJson(meshPath(name)));
    } catch (error) {
      forgetModel(name);
      throw error;
    } finally {
      state.refresh();
    }
  };
  if (loading?.name !== name) loading = { name, done: describe() };
  return loading.done;
}

/** @param {string} name */
export function isDemo(name) {
  return name.startsWith("demo:");
}

/**
 * An upload is named by its hash, which says nothing to a person.
 * @param {string} name
 */
export function modelLabel(name) {
  const { filename, format = "" } = known.get(name) ?? {};
  if (isDemo(name)) return caption(name.slice("demo:".length));
  if (!/^[\da-f]{64}$/.test(name)) return name;
  return filename ?? `${format.toUpperCase()} model ${name.slice(0, 6)}`.trim();
}

/** @param {Description} model */
export function primitiveCounts({ triangles, lines, points }) {
  const kinds = Object.entries({ triangle: triangles, line: lines, point: points });
  return kinds.filter(([, count]) => count > 0).map(([kind, count]) => counted(count, kind));
}

/** The diagonal of the current model's bounds, in its file's units. */
export function modelSize() {
  const { min, max } = currentModel()?.bounds ?? { min: [0], max: [0] };
  return Math.hypot(...min.map((low, axis) => max[axis] - low)) || 1;
}

/** The fields that say which model is drawn, and what of it. */
export function subject() {
  return state.only(/^(mesh|version|up|part|plate|variant)$/);
}

/**
 * What a field chooses, by its name or else by its index.
 * @template {{name: string}} T
 * @param {string} field
 * @param {T[]} list
 */
function chosenBy(field, list = []) {
  const choice = state.get(field);
  return list.find(({ name }) => name === choice) ?? list.find((_, i) => String(i) === choice);
}

export function currentClip() {
  return chosenBy("clip", currentModel()?.clips);
}

export function currentPart() {
  return chosenBy("part", currentModel()?.parts);
}

/**
 * What a field can choose from in the current model, as pairs of a value and its label. The first
 * is the default. Undefined for a field that chooses nothing of a model.
 * @param {string} field
 * @returns {[string, string][] | undefined}
 */
export function choicesOf(field) {
  const model = /** @type {Partial<Description>} */ (currentModel() ?? {});
  const { parts = [], clips = [], plates = 0, cameras = [], variants = [], materials = [] } = model;
  const several = (/** @type {string[]} */ names) => (names.length > 1 ? names : []);
  const nameOf = (/** @type {{name: string}} */ { name }) => name;
  switch (field) {
    case "clip":
      return listed("None", clips.map(nameOf), "Clip");
    case "part":
      return listed("All", several(parts.map(nameOf)), "Part");
    case "plate":
      return listedPlates(plates);
    case "variant":
      return listed("Default", variants, "Variant");
    case "camera.name":
      return listed("Orbit", cameras, "Camera");
    case "material.only":
      return listed("All materials", several([...new Set(materials)]), "Material");
  }
}

/**
 * The first is the default, and 0 stands for all.
 * @param {number} count
 */
function listedPlates(count) {
  /** @type {[string, string][]} */
  const choices = [["", "Plate 1"]];
  for (let plate = 2; plate <= count; plate++) choices.push([String(plate), `Plate ${plate}`]);
  if (count > 1) choices.push(["0", "All"]);
  return choices;
}

/**
 * A name that comes again would choose the first that has it, so its index is sent instead.
 * @param {string} unset The label of the default.
 * @param {string[]} names
 * @param {string} noun For what has only a number.
 * @returns {[string, string][]}
 */
function listed(unset, names, noun) {
  const counts = new Map();
  /** @type {[string, string][]} */
  const choices = [["", unset]];
  for (const [i, name] of names.entries()) {
    const count = (counts.get(name) ?? 0) + 1;
    counts.set(name, count);
    if (count > 1) choices.push([String(i), `${name} (${count})`]);
    else choices.push([name, /^\d+$/.test(name) ? `${noun} ${name}` : name]);
  }
  return choices;
}

/** The useful part of a number's range, for its slider. The box beside it takes any value. */
import { currentClip, modelSize } from "./model.js";
import { frameCount } from "./sequence.js";

/** @type {Map<string, [number, number]>} Fields whose default says little of their use. */
const RANGES = new Map([
  ["camera.yaw", [-180, 180]],
  ["camera.pitch", [-90, 90]],
  ["camera.roll", [-180, 180]],
  ["glow", [0, 3]],
  ["light.rotation", [-180, 180]],
  ["seed", [0, 100]],
  ["sequence.columns", [1, 16]],
  ["sequence.turns", [-2, 2]],
  ["width", [64, 3840]],
  ["height", [64, 3840]],
]);

/**
 * @param {string} name
 * @returns {[number, number] | undefined} For a field that the model or the sequence measures.
 */
function rangeInScene(name) {
  const finestGrid = Number(`1e${Math.floor(Math.log10(modelSize() / 50))}`);
  const ofModel = (/** @type {number} */ share) => Number((share * modelSize()).toPrecision(2));
  if (name === "region.radius") return [0, ofModel(1)];
  if (name === "grid") return [finestGrid, ofModel(0.5)];
  if (name === "sequence.start") return [0, frameCount() - 1];
  if (name === "sequence.count") return [1, frameCount()];
  return name === "time" ? [0, currentClip()?.duration ?? 10] : undefined;
}

/**
 * Extends to about four times the default on each allowed side of 0. A fraction keeps 0 to 1.
 * @param {import("./schema.js").Schema} schema
 * @returns {[number, number]}
 */
function rangeAround({ minimum = -Infinity, maximum = Infinity, default: defaultValue = 0 }) {
  const size = Math.abs(Number(defaultValue));
  if (maximum === 1 && size >= 0.1) return [Math.max(minimum, -1), 1];
  const reach = size ? Number((4 * size).toPrecision(1)) : Math.max(minimum, 0) + 10;
  return [Math.max(minimum, -reach), Math.min(maximum, reach)];
}

/**
 * @param {string} name
 * @param {import("./schema.js").Schema} schema
 * @returns {{min: string, max: string, step: string}} The attributes of a range input.
 */
export function sliderScale(name, schema) {
  const [min, max] = RANGES.get(name) ?? rangeInScene(name) ?? rangeAround(schema);
  const power = Math.floor(Math.log10((max - min || 1) / 100));
  const wholeStep = /^(width|height)$/.test(name) ? "2" : "1";
  const step = schema.type === "integer" ? wholeStep : `1e${power}`;
  // Sizes between 0 and 0.01 are refused, so that slider starts above them.
  if (name === "params.cell_size") return { min: "0.01", max: String(max), step };
  return { min: String(min), max: String(max), step };
}

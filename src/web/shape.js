/** Keeps the picture's proportions when one side is changed. */
import { find } from "./dom.js";
import { numberOf } from "./request.js";
import { schemaOf } from "./schema.js";
import * as state from "./state.js";

const menu = find("#shape", HTMLSelectElement);

/** Width over height. It outlasts an edit, so that rounding does not add up during a drag. */
let ratio = NaN;

/** @param {string} shape Such as "16:9"; NaN for the menu's other values. */
function ratioOf(shape) {
  const [across, down] = shape.split(":").map(Number);
  return across / down;
}

/**
 * Even, since a video needs that.
 * @param {number} pixels
 */
function side(pixels) {
  const { minimum = 0, maximum = Infinity } = schemaOf("width") ?? {};
  return String(Math.max(minimum, Math.min(2 * Math.round(pixels / 2), maximum)));
}

/**
 * @param {"width" | "height"} name
 * @param {string | undefined} text That side's new value.
 * @returns {state.Changes} The other side's.
 */
export function keepingShape(name, text) {
  const other = name === "width" ? "height" : "width";
  if (text === undefined) return {};
  if (menu.value === "free") return { [other]: String(numberOf(other)) };
  if (ratio === 1) return { [other]: state.get(other) && text };
  return { [other]: side(name === "width" ? Number(text) / ratio : Number(text) * ratio) };
}

function showShape() {
  const [width, height] = [numberOf("width"), numberOf("height")];
  const fits = (/** @type {number} */ shape) =>
    shape === 1 ? width === height : Math.abs(width - height * shape) <= Math.max(shape, 1);
  if (menu.value === "free" || fits(ratio)) return;
  menu.value = [...menu.options].find(({ value }) => fits(ratioOf(value)))?.value ?? "custom";
  ratio = ratioOf(menu.value) || width / height;
}

function chooseShape() {
  const longer = Math.max(numberOf("width"), numberOf("height"));
  ratio = ratioOf(menu.value) || numberOf("width") / numberOf("height");
  const [width, height] = ratio >= 1 ? [longer, longer / ratio] : [longer * ratio, longer];
  if (ratioOf(menu.value)) state.change({ width: side(width), height: side(height) });
}

export function startShape() {
  menu.addEventListener("change", chooseShape);
  state.watch(showShape);
}

/**
 * The inputs for each kind of schema. Values are text, as in a query; empty means not given.
 *
 * @typedef {(text: string, isGesture?: boolean) => void} Edit
 * @typedef {object} Widget
 * @property {HTMLElement[]} inputs
 * @property {(text: string) => void} show
 */
import { fromPicker, toPicker } from "./color.js";
import { make, slide } from "./dom.js";
import { meshLabel, meshNames } from "./library.js";
import { sliderScale } from "./scale.js";

/**
 * Leaves alone a box that is being typed in.
 * @param {HTMLInputElement} box
 * @param {string} text
 */
function fill(box, text) {
  if (box.dataset.shown !== text || document.activeElement !== box) box.value = text;
  box.dataset.shown = text;
}

/**
 * @param {Edit} edit
 * @param {Partial<HTMLInputElement>} properties
 */
function textBox(edit, properties) {
  const box = make("input", { placeholder: "auto", spellcheck: false, ...properties });
  box.addEventListener("change", () => {
    delete box.dataset.shown;
    edit(box.value.trim());
  });
  return box;
}

/**
 * @param {Edit} edit
 * @param {ReturnType<typeof sliderScale>} scale
 * @returns {Widget}
 */
function number(edit, scale) {
  const slider = make("input", { type: "range", ...scale });
  const box = textBox(edit, { type: "number", step: "any" });
  slider.addEventListener("input", () => edit(slider.value, true));
  return {
    inputs: [slider, box],
    show(text) {
      slide(slider, text || scale.min);
      fill(box, text);
    },
  };
}

/** @type {(edit: Edit) => Widget} */
function toggle(edit) {
  const box = make("input", { type: "checkbox" });
  box.addEventListener("change", () => edit(String(box.checked)));
  box.setAttribute("role", "switch");
  return { inputs: [box], show: (text) => (box.checked = /^(true|1)$/i.test(text)) };
}

/**
 * @param {Edit} edit
 * @param {() => Iterable<string>} choices
 * @param {(choice: string) => string} label
 * @returns {Widget}
 */
function menu(edit, choices, label = String) {
  const select = make("select");
  select.addEventListener("change", () => edit(select.value));
  let listed = "";
  return {
    inputs: [select],
    show(text) {
      const options = [...new Set([...choices(), text])].map((value) => [label(value), value]);
      if (listed !== String(options))
        select.replaceChildren(...options.map(([name, key]) => new Option(name || "none", key)));
      listed = String(options);
      select.value = text;
    },
  };
}

/** @type {(edit: Edit) => Widget} */
function color(edit) {
  const picker = make("input", { type: "color" });
  const box = textBox(edit, { type: "text" });
  let beforePicking = "";
  picker.addEventListener("click", () => (beforePicking = box.value));
  picker.addEventListener("input", () => edit(fromPicker(picker.value, beforePicking), true));
  return {
    inputs: [picker, box],
    show(text) {
      picker.value = toPicker(text) ?? "#bbbbbb";
      picker.classList.toggle("unset", !toPicker(text));
      fill(box, text);
    },
  };
}

/** @type {(edit: Edit) => Widget} */
function vector(edit) {
  const boxes = [..."xyz"].map((axis) =>
    textBox(join, { type: "number", step: "any", placeholder: axis, name: axis }),
  );
  function join() {
    const parts = boxes.map((box) => box.value);
    edit(parts.some(Boolean) ? parts.map((part) => part || "0").join(",") : "");
  }
  return {
    inputs: boxes,
    show: (text) => boxes.forEach((box, i) => fill(box, text.split(",")[i] ?? "")),
  };
}

/** @type {(edit: Edit) => Widget} */
function plain(edit) {
  const box = textBox(edit, { type: "text" });
  return { inputs: [box], show: (text) => fill(box, text) };
}

/**
 * @param {string} name
 * @param {import("./schema.js").Schema} schema
 * @param {Edit} edit
 */
export function widgetFor(name, schema, edit) {
  const { type, format, enum: choices = schema.anyOf?.[0].enum } = schema;
  if (name === "mesh") return menu(edit, () => meshNames, meshLabel);
  if (format === "mesh") return menu(edit, () => ["", ...meshNames], meshLabel);
  if (format === "color") return color(edit);
  if (choices) return menu(edit, () => choices.map(String));
  if (type === "number" || type === "integer") return number(edit, sliderScale(name, schema));
  if (type === "boolean") return toggle(edit);
  return type === "array" ? vector(edit) : plain(edit);
}

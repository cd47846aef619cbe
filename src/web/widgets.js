/**
 * The inputs for each kind of schema. Values are text, as in a query; empty means not given.
 *
 * @typedef {(text: string, isGesture?: boolean) => void} Edit
 * @typedef {object} Widget
 * @property {HTMLElement[]} inputs
 * @property {(text: string) => void} show
 */
import { fromPicker, toPicker } from "./color.js";
import { caption, make, slide, write } from "./dom.js";
import { pickModel } from "./library.js";
import { choicesOf, currentModel, modelLabel } from "./model.js";
import { sliderScale } from "./scale.js";
import { isTrue } from "./schema.js";
import { whenChanged } from "./state.js";
import { pictureChoice, thumbnail } from "./thumbnails.js";

/** @type {Record<string, string>} */
const FORMATS = {
  png: "PNG",
  jpeg: "JPEG",
  webp: "WebP",
  gif: "GIF",
  mp4: "MP4 video",
  zip: "ZIP of frames",
  sheet: "Sprite sheet",
  stl: "STL geometry",
  glb: "GLB geometry",
};

/** Fields that do nothing while they are empty. The daemon chooses a value for the others. */
const OFF_WHEN_EMPTY = /^(grid|preset|version|sequence\.animate)$/;

/**
 * Leaves alone a box that is being typed in.
 * @param {HTMLInputElement} box
 * @param {string} text
 */
function fill(box, text) {
  if (!box.dataset.isEdited) box.value = text;
}

/** @param {string} name */
function placeholderOf(name) {
  return OFF_WHEN_EMPTY.test(name) ? "none" : "auto";
}

/**
 * @param {Edit} edit
 * @param {Partial<HTMLInputElement>} properties
 */
function textBox(edit, properties = {}) {
  const plainText = { type: "text", spellcheck: false, autocomplete: "off" };
  const box = make("input", { placeholder: "auto", ...plainText, ...properties });
  box.addEventListener("input", () => (box.dataset.isEdited = "yes"));
  box.addEventListener("blur", () => delete box.dataset.isEdited);
  box.addEventListener("change", () => {
    delete box.dataset.isEdited;
    edit(box.value.trim());
  });
  return box;
}

/**
 * Takes a decimal comma, unless it could also separate thousands.
 * @param {string} text
 */
function withDecimalPoint(text) {
  return /^[-+]?[1-9]\d*,\d{3}$/.test(text) ? text : text.replace(",", ".");
}

/**
 * The box is of the type text, because one of the type number hides what was mistyped.
 * @param {Edit} edit
 * @param {string} name
 * @param {import("./schema.js").Schema} schema
 * @returns {Widget}
 */
function number(edit, name, schema) {
  const slider = make("input", { type: "range" });
  // A phone's keypad for decimals may have no minus sign.
  const inputMode = Number(schema.minimum) >= 0 ? "decimal" : "text";
  const properties = { className: "number", inputMode, placeholder: placeholderOf(name) };
  const box = textBox((text) => edit(withDecimalPoint(text)), properties);
  slider.addEventListener("input", () => edit(slider.value, true));
  return {
    inputs: [slider, box],
    show(text) {
      Object.assign(slider, sliderScale(name, schema));
      slide(slider, text || slider.min);
      fill(box, text);
    },
  };
}

/** @type {(edit: Edit) => Widget} */
function toggle(edit) {
  const box = make("input", { type: "checkbox" });
  box.addEventListener("change", () => edit(String(box.checked)));
  box.setAttribute("role", "switch");
  return { inputs: [box], show: (text) => (box.checked = isTrue(text)) };
}

/**
 * A value that is not among the choices, as from the address, is listed too.
 * @param {Edit} edit
 * @param {() => [string, string][]} choices Values and their labels, which may depend on the model.
 * @returns {Widget}
 */
function menu(edit, choices) {
  const select = make("select");
  const stray = new Option();
  const list = whenChanged(
    () => [currentModel()?.hash],
    () => {
      select.replaceChildren();
      for (const [value, label] of choices()) select.add(new Option(label, value));
    },
  );
  select.addEventListener("change", () => edit(select.value));
  return {
    inputs: [select],
    show(text) {
      list();
      stray.remove();
      select.value = text;
      if (select.selectedIndex < 0)
        select.add(Object.assign(stray, { text, value: text, selected: true }));
    },
  };
}

/**
 * Each environment is shown by a mirror ball in it.
 * @param {Edit} edit
 * @param {string} name
 * @param {string[]} choices
 * @returns {Widget}
 */
function swatches(edit, name, choices) {
  const ball = {
    mesh: "demo:sphere",
    "material.color": "fff",
    "material.metallic": "1",
    "material.roughness": "0.1",
  };
  const cards = choices.map((value) =>
    pictureChoice(
      name,
      value,
      value.replace(/^studio$/, caption),
      thumbnail({ ...ball, [name]: value }, 144),
    ),
  );
  const group = make("div", { className: "swatches" }, ...cards.map(({ card }) => card));
  group.setAttribute("role", "radiogroup");
  for (const { radio } of cards) radio.addEventListener("change", () => edit(radio.value));
  return {
    inputs: [group],
    show: (text) => cards.forEach(({ radio }) => (radio.checked = radio.value === text)),
  };
}

/**
 * @param {Edit} edit
 * @param {string[]} choices Any number of them may be on.
 * @returns {Widget}
 */
function several(edit, choices) {
  const boxes = choices.map((value) => make("input", { type: "checkbox", value }));
  const labels = boxes.map((box) => make("label", {}, box, caption(box.value)));
  const group = make("div", { className: "several" }, ...labels);
  group.setAttribute("role", "group");
  group.addEventListener("change", () => edit(String(choices.filter((_, i) => boxes[i].checked))));
  return {
    inputs: [group],
    show: (text) => boxes.forEach((box) => (box.checked = text.split(",").includes(box.value))),
  };
}

/** @type {(edit: Edit) => Widget} */
function mesh(edit) {
  const button = make("button", { className: "menu" });
  button.addEventListener("click", () => pickModel(button.value, edit));
  return {
    inputs: [button],
    show(text) {
      button.value = text;
      write(button, text ? modelLabel(text) : "None");
    },
  };
}

/** @type {(edit: Edit) => Widget} */
function color(edit) {
  const picker = make("input", { type: "color" });
  const box = textBox(edit);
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
    textBox(join, { className: "number", placeholder: axis, name: axis }),
  );
  function join() {
    const parts = boxes.map((box) => withDecimalPoint(box.value.trim()));
    edit(parts.some(Boolean) ? parts.map((part) => part || "0").join(",") : "");
  }
  return {
    inputs: boxes,
    show: (text) => boxes.forEach((box, i) => fill(box, text.split(",")[i] ?? "")),
  };
}

/** @type {(edit: Edit, name: string) => Widget} */
function plain(edit, name) {
  const box = textBox(edit, { placeholder: placeholderOf(name) });
  return { inputs: [box], show: (text) => fill(box, text) };
}

/**
 * @param {string} name
 * @param {import("./schema.js").Schema} schema
 * @param {Edit} edit
 */
export function widgetFor(name, schema, edit) {
  const { type, format } = schema;
  const choices = (schema.anyOf?.[0] ?? schema.items ?? schema).enum?.map(String);
  if (choicesOf(name)) return menu(edit, () => choicesOf(name) ?? []);
  if (name === "format") return menu(edit, () => Object.entries(FORMATS));
  if (name === "light.environment") return swatches(edit, name, choices ?? []);
  if (name === "sequence.showcase" || type === "boolean") return toggle(edit);
  if (format === "choices") return several(edit, choices ?? []);
  if (format === "mesh") return mesh(edit);
  if (format === "color") return color(edit);
  if (choices) return menu(edit, () => choices.map((choice) => [choice, caption(choice)]));
  if (type === "number" || type === "integer") return number(edit, name, schema);
  return type === "array" ? vector(edit) : plain(edit, name);
}

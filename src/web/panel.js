/** Arranges a row for every field that the daemon describes. */
import { caption, find, make } from "./dom.js";
import { makeRow } from "./row.js";
import { currentEffect, fields } from "./schema.js";
import * as state from "./state.js";

/** @type {[string, RegExp][]} A field goes in the first group that matches it. */
const GROUPS = [
  ["Look", /^(background|lighting|light\..+|exposure|glow|shadow|occlusion)$/],
  ["Model", /^(plate|part|variant)$/],
  ["Material", /^material\./],
  ["Camera", /^(camera\.|up$)/],
  ["Animation", /^(sequence\.|time$|clip$)/],
  ["Size and quality", /^(width|height|quality|antialias|detail)$/],
  ["Advanced", /./],
];
const PLACED_ELSEWHERE = ["mesh", "effect", "format"];
const VISIBLE_PARAMS = 5;

/** @type {Map<string, ReturnType<typeof makeRow>>} */
const rows = new Map();

/** @param {string} name */
function addRow(name) {
  const row = makeRow(name);
  rows.set(name, row);
  return row.element;
}

/**
 * @param {string} title
 * @param {HTMLElement[]} elements
 */
function fold(title, elements) {
  return make("details", { hidden: !elements.length }, make("summary", {}, title), ...elements);
}

function showEffect() {
  const effect = currentEffect();
  for (const name of rows.keys()) if (name.startsWith("params.")) rows.delete(name);
  const names = Object.keys(effect?.params ?? {});
  const isLeading = (/** @type {string} */ name) => Number(/^(progress|color)$/.test(name));
  names.sort((a, b) => isLeading(b) - isLeading(a));
  const elements = names.map((name) => addRow(`params.${name}`));
  const folded = elements.length > VISIBLE_PARAMS + 2 ? elements.splice(VISIBLE_PARAMS) : [];
  find("#effect-name", HTMLElement).textContent = caption(effect?.name ?? "");
  find("#effect-summary", HTMLElement).textContent = effect?.summary ?? "";
  find("#params", HTMLElement).replaceChildren(...elements, fold(`${folded.length} more`, folded));
}

function showGroups() {
  const names = [...fields.keys()].filter((name) => !PLACED_ELSEWHERE.includes(name));
  for (const [title, pattern] of GROUPS) {
    const members = names.filter((name) => pattern.test(name) && !rows.has(name));
    find("#groups", HTMLElement).append(fold(title, members.map(addRow)));
  }
}

export function refreshPanel() {
  for (const row of rows.values()) row.refresh();
}

export function startPanel() {
  find("#model", HTMLElement).append(addRow("mesh"));
  find("#format", HTMLElement).append(addRow("format"));
  showGroups();
  find("#reset", HTMLElement).addEventListener("click", state.reset);
  state.watchFields(["effect"], showEffect);
  state.watch(refreshPanel);
}

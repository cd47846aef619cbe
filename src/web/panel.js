/** Arranges a row for every field that the daemon describes. */
import { caption, find, make } from "./dom.js";
import { resetAll } from "./edits.js";
import { makeRow } from "./row.js";
import { currentEffect, fields } from "./schema.js";
import * as state from "./state.js";

/**
 * Elements by their id, with the fields that go in each, in order. A name that ends in a dot stands
 * for the rest of its group, and what is not named goes under Advanced.
 */
const PLACES = {
  scene: "clip part plate variant camera.name",
  region: "region.radius region.softness region.invert region.",
  look: "light.environment light. exposure lighting background shadow occlusion glow grid",
  material: "material.only material.",
  camera: "camera. up",
  animation: "sequence.showcase sequence.turns sequence.frames sequence.fps sequence. time",
  size: "width height quality antialias detail",
  format: "format channels",
  advanced: "",
};
const VISIBLE_PARAMS = 5;

/** @type {Map<string, ReturnType<typeof makeRow>>} In the order of the page, within each group. */
const rows = new Map();

/** @param {string} name */
function addRow(name) {
  const row = makeRow(name);
  rows.set(name, row);
  return row.element;
}

/** An effect that is reloaded keeps its fold as it was. */
function showEffect() {
  const effect = currentEffect();
  const title = find("#effect-name", HTMLElement);
  const heading = effect?.name === "none" ? "No effect" : caption(effect?.name ?? "");
  const open = title.textContent === heading && !!document.querySelector("#params [open]");
  for (const name of rows.keys()) if (name.startsWith("params.")) rows.delete(name);
  const names = Object.keys(effect?.params ?? {});
  const isLeading = (/** @type {string} */ name) => Number(/^(progress|color)$/.test(name));
  names.sort((a, b) => isLeading(b) - isLeading(a));
  const elements = names.map((name) => addRow(`params.${name}`));
  const folded = elements.length > VISIBLE_PARAMS + 2 ? elements.splice(VISIBLE_PARAMS) : [];
  const summary = make("summary", {}, `${folded.length} more`);
  const fold = make("details", { hidden: !folded.length, open }, summary, ...folded);
  title.textContent = heading;
  find("#effect-summary", HTMLElement).textContent = effect?.summary ?? "";
  find("#params", HTMLElement).replaceChildren(...elements, fold);
}

function placeFields() {
  const names = [...fields.keys()].filter((name) => name !== "mesh" && name !== "effect");
  for (const [id, list] of Object.entries(PLACES))
    for (const wanted of list.split(" ")) {
      const isWanted = (/** @type {string} */ name) =>
        /\w$/.test(wanted) ? name === wanted : name.startsWith(wanted);
      const members = names.filter((name) => isWanted(name) && !rows.has(name));
      find(`#${id}`, HTMLElement).append(...members.map(addRow));
    }
}

/** A reason why fields are not in use is given once in each group. */
function refreshRows() {
  const given = new Set();
  for (const { element, refresh } of rows.values()) {
    refresh();
    const reason = `${element.parentElement?.id} ${element.querySelector(".note")?.textContent}`;
    element.classList.toggle("explained", given.has(reason));
    given.add(reason);
  }
}

export function startPanel() {
  placeFields();
  find("#reset", HTMLElement).addEventListener("click", resetAll);
  state.addView(state.whenChanged(() => [currentEffect()], showEffect));
  state.addView(refreshRows);
}

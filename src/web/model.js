/** Shows the current model's size and warnings. */
import { callForJson } from "./daemon.js";
import { find, make } from "./dom.js";
import * as state from "./state.js";

const facts = find("#facts", HTMLElement);
const warnings = find("#warnings", HTMLElement);

/** A model that cannot be described cannot be drawn either, and the preview says why. */
async function describe() {
  const name = state.get("mesh") ?? "";
  facts.textContent = "";
  warnings.hidden = true;
  const mesh = await callForJson(`v1/meshes/${encodeURIComponent(name)}`).catch(() => null);
  if (!mesh?.warnings || name !== state.get("mesh")) return;
  const kinds = ["triangles", "lines", "points"].filter((kind) => mesh[kind] > 0);
  const counts = kinds.map((kind) => `${mesh[kind].toLocaleString("en")} ${kind}`);
  facts.textContent = counts.join(" · ");
  const items = mesh.warnings.map((/** @type {string} */ text) => make("li", {}, text));
  find("#warnings ul", HTMLElement).replaceChildren(...items);
  warnings.hidden = items.length === 0;
}

export function startDescription() {
  state.watchFields(["mesh"], describe);
}

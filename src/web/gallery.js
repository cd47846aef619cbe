/** The effects to choose from, each drawn on the current model. */
import { render } from "./daemon.js";
import { caption, find, make } from "./dom.js";
import { currentEffect, effects } from "./schema.js";
import * as state from "./state.js";

const SIDE = 176;
let drawing = new AbortController();

/** @param {import("./schema.js").Effect} effect */
function makeCard({ name, summary }) {
  const radio = make("input", { type: "radio", name: "effect", value: name });
  const canvas = make("canvas", { width: SIDE, height: SIDE });
  radio.addEventListener("change", () => {
    const animatesParams = state.get("sequence.animate")?.includes("params.");
    const tracks = animatesParams ? state.without("sequence.animate") : {};
    state.change({ ...state.without("params."), ...tracks, effect: name });
  });
  const label = make("label", { title: summary }, canvas, caption(name), radio);
  return { name, radio, context: canvas.getContext("2d"), label };
}

/**
 * One at a time, so that the stage never waits behind more than one. A card whose effect is
 * refused stays blank; choosing it shows why.
 * @param {ReturnType<typeof makeCard>[]} cards
 */
async function drawCards(cards) {
  drawing.abort();
  drawing = new AbortController();
  const { signal } = drawing;
  const view = { mesh: state.get("mesh") ?? "", up: state.get("up") ?? "auto" };
  for (const { context } of cards) context?.clearRect(0, 0, SIDE, SIDE);
  for (const { name, context } of cards) {
    const fields = { ...view, effect: name, width: String(SIDE), "camera.zoom": "0.92" };
    const bitmap = await render(fields, signal).then(createImageBitmap).catch(() => null);
    if (signal.aborted) return;
    if (bitmap) context?.drawImage(bitmap, 0, 0);
  }
}

export function startGallery() {
  const cards = effects.map(makeCard);
  find("#effects", HTMLElement).append(...cards.map((card) => card.label));
  state.watchFields(["mesh", "up"], () => drawCards(cards));
  state.watchFields(["effect"], () => {
    for (const { name, radio } of cards) radio.checked = name === currentEffect()?.name;
    cards.find(({ radio }) => radio.checked)?.label.scrollIntoView({ block: "nearest" });
  });
}

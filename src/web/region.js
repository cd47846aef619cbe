/** Places the effect's region by a click on the model, and outlines it on the stage. */
import { project, shownView, unproject } from "./camera.js";
import { Problem, render } from "./daemon.js";
import { find, write } from "./dom.js";
import { edit } from "./edits.js";
import { showAtRest, sizeWithin } from "./frames.js";
import { modelSize, subject } from "./model.js";
import { report, resolve } from "./problems.js";
import { valueOf } from "./request.js";
import { ANIMATE } from "./schema.js";
import { isPlaying, ownTracks, pausedAt, splitTracks, writeTracks } from "./sequence.js";
import * as state from "./state.js";
import { listZip } from "./zip.js";

const DEPTH_SIDE = 384;

/** A click this many of those pixels beside the model still finds it. */
const REACH = 6;

const ON_START = "Click where the effect should be";
const ON_HIT = "Drag the dot to resize, or click again";
const ON_MISS = "That missed the model. Click on it";

const stage = find("#stage", HTMLElement);
const frame = find("#frame", HTMLElement);
const ring = find("#ring", HTMLElement);
const handle = find("#ring span", HTMLElement);
const group = find("#region", HTMLDetailsElement);
const button = find("#place-region", HTMLElement);
const advice = find("#placing span", HTMLElement);

let isPlacing = false;
let picking = new AbortController();

/** @param {number} length In the file's units. It keeps about a thousandth of the model's size. */
function rounded(length) {
  const decimals = 3 - Math.floor(Math.log10(modelSize()));
  return Number(length.toFixed(Math.max(0, Math.min(decimals, 100))));
}

/**
 * The depth of the bare model under each pixel, by rows from the top, and 0 where there is none.
 * @param {import("./camera.js").View} view
 * @param {AbortSignal} signal
 */
async function fetchDepth(view, signal) {
  const size = sizeWithin(DEPTH_SIDE);
  const fields = { ...subject(), ...view.fields, ...size };
  const zip = await (await render({ ...fields, format: "zip", channels: "depth" }, signal)).blob();
  const file = await (await listZip(zip)).find(({ path }) => path.startsWith("depth"))?.read();
  if (!file) throw new Problem("The server sent no depth.");
  const [width, height] = [Number(size.width), Number(size.height)];
  // The numbers of a .npy file follow its header, and end with it.
  return { width, height, depths: new Float32Array(file.slice(-4 * width * height)) };
}

/**
 * The point of the model that is nearest to a spot of the picture, if one is within reach.
 * @param {import("./camera.js").View} view
 * @param {number} across From 0 to 1.
 * @param {number} down
 * @param {AbortSignal} signal
 */
async function pick(view, across, down, signal) {
  const { width, height, depths } = await fetchDepth(view, signal);
  let [nearest, spot] = [REACH, /** @type {number[] | null} */ (null)];
  for (const [i, depth] of depths.entries()) {
    const [column, row] = [(i % width) + 0.5, Math.floor(i / width) + 0.5];
    const distance =
      depth > 0 ? Math.hypot(column - across * width, row - down * height) : Infinity;
    if (distance >= nearest) continue;
    nearest = distance;
    spot = unproject(view, { x: (2 * column - width) / height, y: 1 - (2 * row) / height, depth });
  }
  return spot;
}

/** @param {PointerEvent} event A press on the stage that did not drag. */
export async function placeRegion({ x, y }) {
  const view = shownView();
  if (!isPlacing || !view) return;
  const { left, top, width, height } = frame.getBoundingClientRect();
  picking.abort();
  picking = new AbortController();
  const { signal } = picking;
  try {
    const point = await pick(view, (x - left) / width, (y - top) / height, signal);
    if (signal.aborted || view.mesh !== state.get("mesh")) return;
    resolve(ring);
    write(advice, point ? ON_HIT : ON_MISS);
    if (point) edit({ "region.center": String(point.map(rounded)) });
  } catch (error) {
    if (!signal.aborted) report(ring, "The region cannot be placed", error);
  }
}

/** @param {boolean} wanted */
function setPlacing(wanted) {
  isPlacing = wanted;
  showAtRest(wanted);
  stage.classList.toggle("placing", wanted);
  find("#placing", HTMLElement).hidden = !wanted;
  button.setAttribute("aria-pressed", String(wanted));
  write(advice, ON_START);
  state.change(wanted && isPlaying() ? pausedAt() : {});
}

/** Where the region is in the picture, and its radius there, in half heights. */
function outline() {
  const [view, centre] = [shownView(), valueOf("region.center").split(",").map(Number)];
  if (!view || centre.length !== 3) return null;
  const { x, y, depth } = project(view, centre);
  const scale = view.halfHeight(depth);
  return depth > 0 ? { x, y, scale, radius: Number(valueOf("region.radius")) / scale } : null;
}

/** A clip carries the region away from where it was placed, so it is outlined only at rest. */
function showRing() {
  const isWanted = isPlacing || (group.open && state.get("clip") === undefined);
  const circle = outline();
  const { x = 0, y = 0, radius = 0 } = circle ?? {};
  ring.hidden = !isWanted || !circle;
  for (const [name, value] of Object.entries({ x, y, radius }))
    ring.style.setProperty(`--${name}`, String(value));
  find("#clear-region", HTMLElement).hidden = !valueOf("region.center");
  write(button, valueOf("region.center") ? "Move on the model" : "Place on the model");
}

/** @param {PointerEvent} event */
function resize({ x, y, pointerId }) {
  const scale = outline()?.scale;
  if (!handle.hasPointerCapture(pointerId) || !scale) return;
  const { left, top, width } = ring.getBoundingClientRect();
  const pixels = Math.hypot(x - left - width / 2, y - top - width / 2);
  edit({ "region.radius": String(rounded((2 * pixels * scale) / frame.clientHeight)) }, true);
}

function clearRegion() {
  const [, others] = splitTracks(ownTracks(), /^region\./);
  state.change({ ...state.without(/^region\./), [ANIMATE]: writeTracks(others) });
  if (isPlacing) setPlacing(false);
}

export function startRegion() {
  button.addEventListener("click", () => setPlacing(!isPlacing));
  find("#placing button", HTMLElement).addEventListener("click", () => setPlacing(false));
  find("#clear-region", HTMLElement).addEventListener("click", clearRegion);
  addEventListener("keydown", ({ key }) => key === "Escape" && isPlacing && setPlacing(false));
  group.addEventListener("toggle", showRing);
  handle.addEventListener("pointermove", resize);
  handle.addEventListener("pointerdown", (event) => {
    event.stopPropagation();
    handle.setPointerCapture(event.pointerId);
  });
  state.watch(() => isPlacing && isPlaying() && setPlacing(false));
  state.addView(showRing);
}

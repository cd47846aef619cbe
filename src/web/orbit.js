/** Moves the camera by pointer, wheel, pinch and keys. */
import { shownView, wrapDegrees } from "./camera.js";
import { find } from "./dom.js";
import { edit } from "./edits.js";
import { numberOf } from "./request.js";
import { schemaOf } from "./schema.js";
import { ownTracks } from "./sequence.js";
import * as state from "./state.js";
import { togglePlaying } from "./transport.js";

const DEGREES_PER_PIXEL = 0.4;
const CLICK_PIXELS = 4;
const stage = find("#stage", HTMLElement);

/** @type {Map<number, PointerEvent>} The latest event of each pointer that is down. */
const pointers = new Map();
let hasDragged = false;

/** @type {Map<string, () => void>} */
const KEYS = new Map([
  ["ArrowLeft", () => orbit(5, 0)],
  ["ArrowRight", () => orbit(-5, 0)],
  ["ArrowUp", () => orbit(0, -5)],
  ["ArrowDown", () => orbit(0, 5)],
  ["+", () => zoom(1.1)],
  ["=", () => zoom(1.1)],
  ["-", () => zoom(1 / 1.1)],
  [" ", togglePlaying],
]);

/**
 * @param {string} name
 * @param {number} value
 * @param {number} decimals
 * @returns {state.Changes}
 */
function within(name, value, decimals) {
  const { minimum = value, maximum = value } = schemaOf(name) ?? {};
  return { [name]: String(Number(Math.min(Math.max(value, minimum), maximum).toFixed(decimals))) };
}

/**
 * An exact camera or the file's is given up, and the orbit goes on from its direction.
 * @param {number} yaw Degrees to add.
 * @param {number} pitch
 */
function orbit(yaw, pitch) {
  const isExact = state.get("camera.eye") ?? state.get("camera.name");
  const from = (/** @type {string} */ name) =>
    (isExact ? shownView()?.angles[name] : undefined) ?? numberOf(name);
  const turned = from("camera.yaw") + yaw;
  const changes = {
    ...within("camera.yaw", ownTracks()["camera.yaw"] ? turned : wrapDegrees(turned), 1),
    ...within("camera.pitch", from("camera.pitch") + pitch, 1),
  };
  edit({ ...changes, ...state.without(/^camera\.(eye|target|name)$/) }, true);
}

/** @param {number} factor */
function zoom(factor) {
  edit(within("camera.zoom", numberOf("camera.zoom") * factor, 3), true);
}

/** @type {(a: PointerEvent, b: PointerEvent) => number} */
function distance(a, b) {
  return Math.max(Math.hypot(a.x - b.x, a.y - b.y), 1);
}

/** @param {PointerEvent} now */
function drag(now) {
  const before = pointers.get(now.pointerId);
  if (!before || (!hasDragged && distance(before, now) < CLICK_PIXELS)) return;
  hasDragged = true;
  pointers.set(now.pointerId, now);
  const other = [...pointers.values()].find((pointer) => pointer !== now);
  if (other) zoom(distance(now, other) / distance(before, other));
  else orbit((before.x - now.x) * DEGREES_PER_PIXEL, (now.y - before.y) * DEGREES_PER_PIXEL);
}

/** @param {WheelEvent} event */
function scroll(event) {
  const pixels = event.deltaY * (event.deltaMode === WheelEvent.DOM_DELTA_PIXEL ? 1 : 30);
  event.preventDefault();
  zoom(Math.exp(-pixels / 800));
}

/** @param {KeyboardEvent} event */
function press(event) {
  const act = KEYS.get(event.key);
  if (!act || event.ctrlKey || event.metaKey || event.altKey) return;
  event.preventDefault();
  act();
}

/** @param {(event: PointerEvent) => void} onTap Told of a press that did not move the camera. */
export function startOrbit(onTap) {
  stage.addEventListener("pointerdown", (event) => {
    if (event.button !== 0) return;
    hasDragged = pointers.size > 0;
    stage.setPointerCapture(event.pointerId);
    pointers.set(event.pointerId, event);
  });
  stage.addEventListener("pointermove", drag);
  stage.addEventListener("pointerup", (event) => {
    if (pointers.delete(event.pointerId) && !hasDragged) onTap(event);
  });
  stage.addEventListener("pointercancel", (event) => pointers.delete(event.pointerId));
  stage.addEventListener("wheel", scroll, { passive: false });
  stage.addEventListener("keydown", press);
}

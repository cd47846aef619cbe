/** Turns the request being edited into requests for what the stage shows. */
import { render } from "./daemon.js";
import { numberOf } from "./schema.js";
import * as state from "./state.js";

export function frameCount() {
  return Math.floor(numberOf("sequence.frames"));
}

export function currentFrame() {
  return Math.max(0, Math.min(Math.floor(Number(state.get("frame"))) || 0, frameCount() - 1));
}

/**
 * Shrinks the picture to fit a square. A size that the daemon would refuse is sent unchanged.
 * @param {number} side Pixels.
 * @returns {state.Fields}
 */
function sizeWithin(side) {
  const [width, height] = [numberOf("width"), numberOf("height")];
  const isValid = ["width", "height"].every((name) => {
    const given = state.get(name);
    return given === undefined || Number(given) === Math.floor(numberOf(name));
  });
  const scale = Math.max(side / Math.max(width, height), 16 / Math.min(width, height));
  if (!isValid || scale >= 1) return {};
  return { width: String(Math.round(width * scale)), height: String(Math.round(height * scale)) };
}

/**
 * One frame as a PNG, whatever the format of the download.
 * @param {number} frame Ignored for a still.
 * @param {number} side The most pixels across or down.
 * @param {AbortSignal} signal
 */
export function fetchFrame(frame, side, signal) {
  const fields = { ...state.request(), ...sizeWithin(side), format: "png" };
  const slice = { "sequence.start": String(frame), "sequence.count": "1" };
  return render(state.isSequence() ? { ...fields, ...slice } : fields, signal);
}

/**
 * Fetches what the stage shows: one frame as a PNG, whatever the format of the download.
 *
 * @typedef {{blob: Blob, view: import("./camera.js").View}} Frame
 */
import { readView } from "./camera.js";
import { render } from "./daemon.js";
import { frameRequest, numberOf } from "./request.js";
import { validText } from "./schema.js";
import { isSequence, setting } from "./sequence.js";
import * as state from "./state.js";

/**
 * A region is placed on the model at rest, so the stage then leaves out the clip. It leaves out the
 * showcase too, at many of whose frames the effect cannot be seen.
 */
let isAtRest = false;

/** @param {boolean} wanted */
export function showAtRest(wanted) {
  isAtRest = wanted;
}

/**
 * Shrinks the picture to fit a square. A size that the daemon would refuse is sent unchanged.
 * @param {number} side Pixels.
 * @returns {state.Fields}
 */
export function sizeWithin(side) {
  const [width, height] = [numberOf("width"), numberOf("height")];
  const isValid = ["width", "height"].every((name) => state.get(name) === validText(name));
  const scale = Math.min(Math.max(side / Math.max(width, height), 16 / Math.min(width, height)), 1);
  if (!isValid) return {};
  return { width: String(Math.round(width * scale)), height: String(Math.round(height * scale)) };
}

/**
 * @param {number} frame Ignored for a still.
 * @param {number} side The most pixels across or down.
 * @param {AbortSignal} signal
 * @returns {Promise<Frame>}
 */
export async function fetchFrame(frame, side, signal) {
  const { channels, on_error, ...fields } = frameRequest(frame);
  if (isAtRest) delete fields.clip;
  if (isAtRest && isSequence()) {
    fields["sequence.showcase"] = "false";
    // The clip or the showcase may have set these.
    for (const member of ["frames", "fps", "turns"]) fields[`sequence.${member}`] = setting(member);
  }
  const reply = await render({ ...fields, ...sizeWithin(side), format: "png" }, signal);
  const view = readView(reply.headers.get("Facetd-Camera") ?? "", frame);
  return { blob: await reply.blob(), view };
}

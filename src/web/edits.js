/** What a user's edit changes: the field, its keys, and the fields that go with it. */
import { shownAngle } from "./camera.js";
import { valueOf } from "./request.js";
import { ANIMATE, currentEffect, defaultOf, typed } from "./schema.js";
import * as sequence from "./sequence.js";
import { keepingShape } from "./shape.js";
import * as state from "./state.js";

/** @typedef {import("./sequence.js").Key} Key */

/**
 * @param {string} name
 * @param {string} text
 * @returns {Key[]} The field's keys, with this value at the current frame.
 */
function withKey(name, text) {
  const keys = sequence.hasFormula(name) ? [] : sequence.keysOf(name);
  const replaced = keys.find(sequence.isAtCurrentFrame);
  const time = sequence.timeOf(sequence.currentFrame());
  const key = { ...replaced, time, value: typed(name, text) };
  return [...keys.filter((old) => old !== replaced), key].sort((a, b) => a.time - b.time);
}

/**
 * Any camera field gives up the daemon's choice of view, so that choice is written down.
 * @returns {state.Changes}
 */
function keepingAngles() {
  const names = ["camera.yaw", "camera.pitch"];
  const isUsual = names.every((name) => (shownAngle(name) ?? defaultOf(name)) === defaultOf(name));
  if (isUsual || state.hasAny(/^camera\./)) return {};
  const free = names.filter((name) => !sequence.ownTracks()[name]);
  return Object.fromEntries(free.map((name) => [name, shownAngle(name)]));
}

/**
 * Turns and keys stop a showcase that was not asked for. Asking for it may in turn start a turn
 * that a clip had held back.
 * @returns {state.Changes}
 */
function keepingShowcase() {
  if (!sequence.playsShowcase()) return {};
  const isHeldBack = sequence.setting("turns") === "0" && currentEffect()?.showcase?.turns;
  return { "sequence.showcase": "true", ...(isHeldBack ? { "sequence.turns": "0" } : {}) };
}

/**
 * @param {string} name
 * @param {string | undefined} text
 * @returns {state.Changes} What else must change, so that the edit does only what it says.
 */
function companionsOf(name, text) {
  if (name === "width" || name === "height") return keepingShape(name, text);
  if (text === undefined) return {};
  if (/^camera\.(?!name|eye|target)/.test(name)) return keepingAngles();
  if (!name.startsWith("sequence.") && !(name === "format" && text === "mp4")) return {};
  return { animation: "on", ...(/\.(turns|animate)$/.test(name) ? keepingShowcase() : {}) };
}

/**
 * Sets fields. One that has keys gets a key at the current frame instead.
 * @param {state.Changes} edits
 */
export function edit(edits, isGesture = false) {
  const tracks = sequence.isSequence() ? sequence.ownTracks() : {};
  /** @type {state.Changes} */
  let changes = {};
  for (const [name, text] of Object.entries(edits)) {
    if (tracks[name] && text !== undefined) {
      tracks[name] = withKey(name, text);
      changes = { ...changes, [ANIMATE]: sequence.writeTracks(tracks), ...sequence.pausedAt() };
    } else {
      const companions = Object.entries(companionsOf(name, text));
      const others = companions.filter(([other]) => !(other in edits));
      changes = { ...changes, [name]: text, ...Object.fromEntries(others) };
    }
  }
  state.change(changes, isGesture);
}

/**
 * Replaces a field's keys, and pauses at a frame.
 * @param {string} name
 * @param {Key[]} keys
 */
export function setKeys(name, keys, frame = sequence.currentFrame(), isGesture = false) {
  const text = sequence.writeTracks({ ...sequence.ownTracks(), [name]: keys });
  const angles = name.startsWith("camera.") ? keepingAngles() : {};
  const companions = { ...angles, ...companionsOf(ANIMATE, text) };
  state.change({ [ANIMATE]: text, ...companions, ...sequence.pausedAt(frame) }, isGesture);
}

/**
 * Adds a key at the current frame, or removes the one there. The first press on a field that the
 * showcase animates takes over its keys.
 * @param {string} name
 * @param {string} fallback The key's value if the field has none.
 */
export function toggleKey(name, fallback) {
  const own = sequence.ownTracks()[name] ? sequence.keysOf(name) : [];
  const others = own.filter((key) => !sequence.isAtCurrentFrame(key));
  setKeys(name, others.length < own.length ? others : withKey(name, valueOf(name) || fallback));
}

/**
 * Removes a field's keys, and gives it the value that the page opens with. Width and height go
 * together, since one alone would change the shape.
 * @param {string} name
 */
export function resetField(name) {
  const tracks = sequence.ownTracks();
  const keys = tracks[name] ? { [ANIMATE]: sequence.writeTracks({ ...tracks, [name]: [] }) } : {};
  edit(name in state.INITIAL_SIZE ? state.INITIAL_SIZE : { [name]: undefined, ...keys });
}

/** @param {string} name Whether resetField would change it. */
export function isChanged(name) {
  const initial = state.INITIAL_SIZE[name];
  return (state.get(name) ?? initial) !== initial || name in sequence.ownTracks();
}

/** Keeps only the model and the effect. */
export function resetAll() {
  state.change({ ...state.without(/^(?!mesh$|effect$)/), ...state.INITIAL_SIZE });
}

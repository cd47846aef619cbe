/** What a user's edit changes: the field, its keys, and the fields that go with it. */
import { shownAngle } from "./camera.js";
import { valueOf } from "./request.js";
import { ANIMATE, currentEffect, defaultOf, mistakeIn, schemaOf, typed } from "./schema.js";
import * as sequence from "./sequence.js";
import { keepingShape } from "./shape.js";
import * as state from "./state.js";

/** @typedef {import("./sequence.js").Key} Key */

/**
 * @param {Key} key
 * @param {number} frame
 */
export function isAtFrame(key, frame = sequence.currentFrame()) {
  return Math.round(key.time * sequence.fps()) === frame;
}

/**
 * @param {string} name
 * @param {string} text
 * @returns {Key[]} The field's keys, with this value at the current frame.
 */
function withKey(name, text) {
  const playing = sequence.keysOf(name);
  const hasFormula = playing.some(({ value }) => mistakeIn(schemaOf(name), String(value)));
  const keys = hasFormula ? [] : playing;
  const time = sequence.roundTime(sequence.currentFrame() / sequence.fps());
  const key = { ...keys.find((old) => isAtFrame(old)), time, value: typed(name, text) };
  return [...keys.filter((old) => !isAtFrame(old)), key].sort((a, b) => a.time - b.time);
}

/**
 * Any camera field gives up the daemon's choice of view, so that choice is written down.
 * @returns {state.Changes}
 */
function keepingAngles() {
  const names = ["camera.yaw", "camera.pitch"];
  const isPlaced = Object.keys(state.all()).some((name) => name.startsWith("camera."));
  if (isPlaced || names.every((name) => (shownAngle(name) ?? defaultOf(name)) === defaultOf(name)))
    return {};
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
  const others = own.filter((key) => !isAtFrame(key));
  setKeys(name, others.length < own.length ? others : withKey(name, valueOf(name) || fallback));
}

/**
 * Removes a field's value and its keys.
 * @param {string} name
 */
export function resetField(name) {
  const tracks = sequence.ownTracks();
  const keys = tracks[name] ? { [ANIMATE]: sequence.writeTracks({ ...tracks, [name]: [] }) } : {};
  edit({ [name]: undefined, ...keys });
}

/** Keeps only the model and the effect. */
export function resetAll() {
  state.change({
    ...state.without(/^(?!mesh$|effect$)/),
    width: state.INITIAL.width,
    height: state.INITIAL.height,
  });
}

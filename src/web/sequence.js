/**
 * What the request plays: its frames, the effect's showcase and the keys, as docs/sequences.md
 * describes them; and the frame that the page is on.
 *
 * @typedef {{time: number, value: unknown, easing?: string}} Key
 * @typedef {Record<string, unknown[]>} Tracks
 */
import { currentClip } from "./model.js";
import {
  ANIMATE,
  currentEffect,
  defaultOf,
  isTrue,
  mistakeIn,
  schemaOf,
  validText,
} from "./schema.js";
import * as state from "./state.js";

/** @type {Record<string, (share: number) => number>} */
const EASINGS = {
  smooth: (x) => x * x * (3 - 2 * x),
  in: (x) => x * x,
  out: (x) => x * (2 - x),
  hold: () => 0,
};

/** @type {number | null} The frame on the stage while playing. */
let playhead = null;

/** Any field of `sequence` makes one, and so does a video, unless the page's switch says. */
export function isSequence() {
  const given = state.get("animation");
  if (given) return given !== "off";
  return state.hasAny(/^sequence\./) || state.get("format") === "mp4";
}

export function playsShowcase() {
  const given = state.get("sequence.showcase") ?? "auto";
  if (given.toLowerCase() !== "auto") return isTrue(given);
  return state.get("sequence.turns") === undefined && state.get(ANIMATE) === undefined;
}

/**
 * A clip keeps its own pace and length. The file's camera is never turned for show, and a clip only
 * when the showcase is asked for.
 * @param {string} name
 */
function isOutranked(name) {
  const hasClip = state.get("clip") !== undefined;
  const isAsked = isTrue(state.get("sequence.showcase") ?? "");
  if (/^(sequence\.turns$|camera\.)/.test(name))
    return (hasClip && !isAsked) || state.get("camera.name") !== undefined;
  if (/^sequence\.(loop|easing)$/.test(name))
    return Object.keys(activeTracks()).every((field) => field in ownTracks());
  return hasClip && /^(time|sequence\.frames)$/.test(name);
}

/**
 * The value in use of a field of `sequence`.
 * @param {string} member
 * @returns {string}
 */
export function setting(member) {
  const name = `sequence.${member}`;
  const [given, clip] = [validText(name), currentClip()];
  if (member === "showcase") return String(playsShowcase());
  if (given !== undefined || name === ANIMATE) return given ?? "";
  if (member === "frames" && clip) return String(Math.max(Math.round(clip.duration * fps()), 1));
  if (member === "count") return String(Math.max(frameCount() - Number(setting("start")), 1));
  const shown = playsShowcase() && !isOutranked(name) ? currentEffect()?.showcase : {};
  return String(shown?.[member] ?? defaultOf(name));
}

export function fps() {
  return Number(setting("fps"));
}

export function frameCount() {
  return Number(setting("frames"));
}

/** The frames that Start and Count leave. It is not valid if they reach past the end. */
export function frameRange() {
  const first = Number(setting("start"));
  const last = first + Number(setting("count")) - 1;
  const isValid = last < frameCount();
  return isValid ? { first, last, isValid } : { first: 0, last: frameCount() - 1, isValid };
}

export function isPlaying() {
  return playhead !== null && isSequence();
}

/** @param {number | null} frame Null stops the playing. */
export function setPlayhead(frame) {
  playhead = frame;
}

export function currentFrame() {
  const { first, last } = frameRange();
  const frame = playhead ?? (Math.floor(Number(state.get("frame"))) || 0);
  return Math.max(first, Math.min(frame, last));
}

/** @param {number} frame */
export function frameAfter(frame) {
  const { first, last } = frameRange();
  return frame >= last ? first : frame + 1;
}

/**
 * Stops the playing.
 * @returns {state.Changes} What shows the sequence at this frame.
 */
export function pausedAt(frame = currentFrame()) {
  playhead = null;
  return { animation: isSequence() ? state.get("animation") : "on", frame: String(frame) };
}

/** @returns {Tracks} The request's own keys. What the daemon would refuse is left out. */
export function ownTracks() {
  try {
    const tracks = Object.entries(JSON.parse(state.get(ANIMATE) ?? "{}"));
    return Object.fromEntries(tracks.filter(([, keys]) => Array.isArray(keys) && keys.length));
  } catch {
    return {};
  }
}

/**
 * @param {Tracks} tracks
 * @param {RegExp} pattern
 * @returns {[Tracks, Tracks]} Those whose fields match, and the rest.
 */
export function splitTracks(tracks, pattern) {
  const where = (/** @type {boolean} */ matches) =>
    Object.fromEntries(Object.entries(tracks).filter(([name]) => pattern.test(name) === matches));
  return [where(true), where(false)];
}

/**
 * @param {Tracks} tracks
 * @returns {string | undefined} The text of `sequence.animate`.
 */
export function writeTracks(tracks) {
  const kept = Object.entries(tracks).filter(([, keys]) => keys.length > 0);
  return kept.length > 0 ? JSON.stringify(Object.fromEntries(kept)) : undefined;
}

/** @returns {[string, unknown[]][]} The showcase's keys, also of fields that hold a value. */
function showcaseTracks() {
  const tracks = playsShowcase() ? currentEffect()?.showcase?.animate : null;
  return Object.entries(tracks ?? {}).filter(([name]) => !isOutranked(name));
}

/** @returns {Tracks} All keys that play. */
export function activeTracks() {
  const free = showcaseTracks().filter(([name]) => state.get(name) === undefined);
  return { ...Object.fromEntries(free), ...ownTracks() };
}

/** The fields that the showcase would animate, had they not been given a value. */
export function heldFields() {
  const active = activeTracks();
  return showcaseTracks().flatMap(([name]) => (name in active ? [] : [name]));
}

/**
 * @param {unknown} key
 * @returns {key is Key}
 */
export function isTimed(key) {
  return typeof key === "object" && key !== null && "time" in key;
}

/**
 * A field's keys as they play, with evenly spaced ones given their times.
 * @param {string} name
 * @returns {Key[]}
 */
export function keysOf(name) {
  const keys = activeTracks()[name] ?? [];
  if (keys.length === 0) return [];
  // A showcase's `loop` and `easing` are for its own keys alone.
  const isOwn = name in ownTracks();
  const loops = isTrue((isOwn ? state.get("sequence.loop") : setting("loop")) ?? "");
  const pace = isOwn || setting("easing") === easingOf({}) ? {} : { easing: setting("easing") };
  const step = (frameCount() - (loops ? 0 : 1)) / fps() / (keys.length - 1 || 1);
  return keys.map((key, i) => ({
    ...pace,
    ...(isTimed(key) ? key : { time: roundTime(i * step), value: key }),
  }));
}

/** @param {string} name Whether its keys are a showcase's formulas, which only the daemon reads. */
export function hasFormula(name) {
  return keysOf(name).some(({ value }) => mistakeIn(schemaOf(name), String(value)));
}

/** @param {{easing?: string}} key One from keysOf. */
export function easingOf({ easing }) {
  return easing ?? state.get("sequence.easing") ?? defaultOf("sequence.easing");
}

/** @param {number} seconds */
function roundTime(seconds) {
  return Number(seconds.toFixed(6));
}

/** @param {number} frame */
export function timeOf(frame) {
  return roundTime(frame / fps());
}

/** @param {Key} key */
export function frameOf(key) {
  return Math.round(key.time * fps());
}

/** @param {Key} key */
export function isAtCurrentFrame(key) {
  return frameOf(key) === currentFrame();
}

/**
 * What keys give at the current frame. Only numbers are blended; a colour's text is the last key's.
 * @param {Key[]} keys
 */
export function valueOfKeys(keys) {
  const time = timeOf(currentFrame());
  const passed = keys.filter((key) => key.time <= time).length;
  const [from, to] = [keys[Math.max(passed - 1, 0)], keys[Math.min(passed, keys.length - 1)]];
  const [a, b] = [[from.value].flat(), [to.value].flat()];
  const areNumbers = [...a, ...b].every((part) => typeof part === "number");
  if (from === to || from.time === time || !areNumbers) return String(from.value);
  const ease = EASINGS[easingOf(from)] ?? Number;
  const share = ease((time - from.time) / (to.time - from.time));
  // A single number must fit its box, and a point must stay in place far from the origin.
  const digits = (/** @type {number} */ part) => (a.length > 1 ? 7 : Math.abs(part) < 0.1 ? 3 : 4);
  const blend = a.map((part, i) => Number(part) * (1 - share) + Number(b[i]) * share);
  return String(blend.map((part) => Number(part.toPrecision(digits(part)))));
}

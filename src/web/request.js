/** What the daemon is asked for, and which value of each field is then in use. */
import { shownAngle } from "./camera.js";
import { modelSize } from "./model.js";
import { defaultOf, mistakeIn, schemaOf } from "./schema.js";
import * as sequence from "./sequence.js";
import * as state from "./state.js";

/** The format in use. A video waits, like the fields of `sequence`, while Animation is off. */
export function format() {
  const given = state.get("format") ?? "png";
  return given === "mp4" && !sequence.isSequence() ? "png" : given;
}

/** @param {string} name Whether it has a value, or keys that play. */
function has(name) {
  return state.get(name) !== undefined || (sequence.isSequence() && name in sequence.ownTracks());
}

/**
 * Why a field is kept but not sent; empty if it is sent.
 * @param {string} name
 */
function whyWithheld(name) {
  if (name.startsWith("sequence.") && !sequence.isSequence())
    return "Animation is off. A change here turns it on.";
  if (/^camera\.(?!name|zoom)/.test(name) && has("camera.name"))
    return "The file's camera is in use.";
  if (/^camera\.(yaw|pitch|fit)$/.test(name) && has("camera.eye")) return "Eye is in use.";
  if (/^region\.(?!center)/.test(name) && !has("region.center")) return "Place the region first.";
  return name === "channels" && format() !== "zip" ? "Only for ZIP." : "";
}

/**
 * Why a field changes nothing at present; empty if it does.
 * @param {string} name
 */
export function whyUnused(name) {
  const keys = Object.values(sequence.activeTracks()).flat();
  if (whyWithheld(name)) return whyWithheld(name);
  if (name === "plate" && has("part")) return "A part is chosen.";
  if (name.startsWith("region.") && valueOf("effect") === "none") return "Choose an effect.";
  if (/^sequence\.(loop|easing)$/.test(name) && keys.length === 0) return "Only for keys.";
  if (name === "sequence.loop" && keys.every(sequence.isTimed))
    return "Only for evenly spaced keys.";
  if (name === "sequence.columns" && format() !== "sheet") return "Only for a sprite sheet.";
  return name === "quality" && !/jpe?g|webp|mp4/i.test(format())
    ? "Only for JPEG, WebP and MP4."
    : "";
}

/**
 * The value in use at the current frame, as in a query; empty if the page cannot tell.
 * @param {string} name
 * @returns {string}
 */
export function valueOf(name) {
  const keys = sequence.isSequence() ? sequence.keysOf(name) : [];
  const given = state.get(name);
  if (keys.length > 0) {
    const value = sequence.hasFormula(name) ? "" : sequence.valueOfKeys(keys);
    return value && schemaOf(name)?.type === "integer" ? String(Math.round(Number(value))) : value;
  }
  if (name === "format") return format();
  if (name === "channels") return given ?? "color";
  if (given !== undefined && name !== "sequence.showcase") return given;
  if (name.startsWith("sequence.")) return sequence.setting(name.slice("sequence.".length));
  if (name === "region.radius") return String(Number((modelSize() / 6).toPrecision(2)));
  return shownAngle(name) ?? defaultOf(name);
}

/**
 * A field's number in use, or its default if the daemon would refuse that.
 * @param {string} name
 */
export function numberOf(name) {
  const [text, schema] = [valueOf(name), schemaOf(name)];
  return Number(mistakeIn(schema, text) ? schema?.default : text);
}

/** @returns {state.Fields} The still, or the whole sequence. */
export function wholeRequest() {
  const { animation, frame, ...fields } = state.all();
  if (fields.format !== format()) delete fields.format;
  const sent = Object.entries(fields).filter(([name]) => !whyWithheld(name));
  const saysSequence = format() === "mp4" || sent.some(([name]) => name.startsWith("sequence."));
  if (sequence.isSequence() && !saysSequence)
    sent.push(["sequence.frames", sequence.setting("frames")]);
  if (has("region.center") && !has("region.radius"))
    sent.push(["region.radius", valueOf("region.radius")]);
  return Object.fromEntries(sent);
}

/**
 * The still, or one frame of the sequence. A Start or Count that does not fit is sent as it is, so
 * that the daemon says why.
 * @param {number} frame
 * @returns {state.Fields}
 */
export function frameRequest(frame) {
  const isSliced = sequence.isSequence() && sequence.frameRange().isValid;
  const slice = { "sequence.start": String(frame), "sequence.count": "1" };
  return { ...wholeRequest(), ...(isSliced ? slice : {}) };
}

/**
 * What the daemon says of its fields, effects and file formats.
 *
 * @typedef {object} Schema
 * @property {string | string[]} [type]
 * @property {string} [format]
 * @property {string} [description]
 * @property {number} [minimum]
 * @property {number} [maximum]
 * @property {(string | boolean)[]} [enum]
 * @property {Schema[]} [anyOf]
 * @property {unknown} [default]
 * @property {Schema} [items]
 * @property {Record<string, Schema>} [properties]
 *
 * @typedef {object} Effect
 * @property {string} name
 * @property {string} summary
 * @property {Record<string, Schema>} params
 * @property {Record<string, any>} [showcase]
 * @property {string} [hash] Only an operator's effect has one.
 *
 * @typedef {{extension: string, side_files: boolean, archive: boolean}} ModelFormat
 */
import { callForJson } from "./daemon.js";
import { caption } from "./dom.js";
import * as state from "./state.js";

export const ANIMATE = "sequence.animate";

const LABELS = new Map([
  ["mesh", "Model"],
  ["camera.name", "Camera"],
  ["camera.fov", "Field of view"],
  ["light.rotation", "Light angle"],
  ["material.only", "Apply to"],
  ["sequence.fps", "Frame rate"],
  [ANIMATE, "Keys as JSON"],
  ["up", "Up axis"],
]);

/** @type {Effect[]} */
export let effects = [];

/** @type {Map<string, Schema>} By dotted name, without the effects' parameters. */
export const fields = new Map();

/** @type {{models: ModelFormat[], images: string[]}} The preferred format of model is first. */
export const extensions = { models: [], images: [] };

export async function loadSchemas() {
  const [api] = await Promise.all([callForJson("openapi.json"), loadEffects()]);
  const { RenderRequest, Model } = api.components.schemas;
  for (const [name, schema] of Object.entries(RenderRequest.properties)) {
    if (schema.type !== "object") fields.set(name, schema);
    for (const [member, inner] of Object.entries(schema.properties ?? {}))
      fields.set(`${name}.${member}`, inner);
  }
  Object.assign(extensions, Model["x-extensions"]);
}

/** An effect that is as before stays the same object. Returns whether any has changed. */
export async function loadEffects() {
  /** @type {{effects: Effect[]}} */
  const catalog = await callForJson("v1/effects");
  if (JSON.stringify(catalog.effects) === JSON.stringify(effects)) return false;
  const known = new Map(effects.map((effect) => [JSON.stringify(effect), effect]));
  effects = catalog.effects.map((effect) => known.get(JSON.stringify(effect)) ?? effect);
  return true;
}

export function currentEffect() {
  const name = state.get("effect") ?? "none";
  return effects.find((effect) => effect.name === name);
}

/**
 * @param {string} name
 * @returns {Schema | undefined}
 */
export function schemaOf(name) {
  const param = /^params\.(.*)/.exec(name)?.[1];
  return param ? currentEffect()?.params[param] : fields.get(name);
}

/** @param {string} name */
export function labelOf(name) {
  return LABELS.get(name) ?? caption(name);
}

/** @param {string} name */
export function takesKeys(name) {
  const { type, format } = schemaOf(name) ?? {};
  if (!name.startsWith("params.")) return name in (fields.get(ANIMATE)?.properties ?? {});
  return format === "color" || /^(number|integer|array)$/.test(String(type));
}

/** @param {string} text NaN unless it is a decimal number, as the daemon reads them. */
export function toNumber(text) {
  return /^\s*[-+]?(\d+\.?\d*|\.\d+)(e[-+]?\d+)?\s*$/i.test(text) ? Number(text) : NaN;
}

/**
 * Why the daemon would refuse a number or three; empty if it would not, and for other kinds.
 * @param {Schema | undefined} schema
 * @param {string} text
 * @returns {string}
 */
export function mistakeIn(schema, text) {
  const { type, items, minimum = -Infinity, maximum = Infinity } = schema ?? {};
  if (type === "array") {
    const parts = text.split(",");
    if (parts.length !== 3) return "Give three numbers.";
    return parts.map((part) => mistakeIn(items, part)).find(Boolean) ?? "";
  }
  if (type !== "number" && type !== "integer") return "";
  const value = toNumber(text);
  if (Number.isNaN(value)) return `“${text}” is not a number.`;
  if (type === "integer" && !Number.isInteger(value)) return "Use a whole number.";
  return value >= minimum && value <= maximum ? "" : `Use a number from ${minimum} to ${maximum}.`;
}

/**
 * The JSON value of a field's text. What does not fit stays a string, for the daemon to refuse.
 * @param {string} name
 * @param {string} text
 */
export function typed(name, text) {
  const { type, format } = schemaOf(name) ?? {};
  const types = [type].flat();
  const numbers = text.split(",").map(toNumber);
  if (format === "name") return text;
  if (types.includes("boolean") && /^(true|false|1|0)$/i.test(text)) return isTrue(text);
  if (numbers.every(Number.isFinite)) {
    if (numbers.length === 3 && types.includes("array")) return numbers;
    if (numbers.length === 1 && (types.includes("number") || types.includes("integer")))
      return numbers[0];
  }
  try {
    return types.includes("object") ? JSON.parse(text) : text;
  } catch {
    return text;
  }
}

/** @param {string} text */
export function isTrue(text) {
  return /^(true|1)$/i.test(text);
}

/**
 * The documented value of a field that is not given, as in a query; empty if there is none.
 * @param {string} name
 */
export function defaultOf(name) {
  const otherSide = new Map([
    ["width", "height"],
    ["height", "width"],
  ]).get(name);
  return (otherSide && state.get(otherSide)) ?? String(schemaOf(name)?.default ?? "");
}

/**
 * A field's text, unless it is missing or the daemon would refuse its number.
 * @param {string} name
 */
export function validText(name) {
  const text = state.get(name);
  return text === undefined || mistakeIn(schemaOf(name), text) ? undefined : text;
}

/**
 * What the daemon says of its fields and effects.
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
 * @property {Record<string, Schema>} [properties]
 *
 * @typedef {{name: string, summary: string, params: Record<string, Schema>}} Effect
 */
import { callForJson } from "./daemon.js";
import * as state from "./state.js";

const GROUPS = ["camera", "light", "material", "sequence"];

/** @type {Effect[]} */
export const effects = [];

/** @type {Map<string, Schema>} By dotted name, without the effects' parameters. */
export const fields = new Map();

/**
 * @param {Record<string, Schema>} properties
 * @param {string} prefix
 */
function addFields(properties, prefix) {
  for (const [name, schema] of Object.entries(properties)) {
    if (GROUPS.includes(name)) addFields(schema.properties ?? {}, `${name}.`);
    else if (name !== "params") fields.set(prefix + name, schema);
  }
}

export async function loadSchemas() {
  const [api, catalog] = await Promise.all([
    callForJson("openapi.json"),
    callForJson("v1/effects"),
  ]);
  addFields(api.components.schemas.RenderRequest.properties, "");
  effects.push(...catalog.effects);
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

/**
 * The value that a field has when it is not given, as in a query; empty if there is none.
 * @param {string} name
 */
export function fallback(name) {
  const otherSide = new Map([["width", "height"], ["height", "width"]]).get(name);
  return (otherSide && state.get(otherSide)) ?? String(schemaOf(name)?.default ?? "");
}

/**
 * A field's number, or its default when the daemon would refuse the one given.
 * @param {string} name
 */
export function numberOf(name) {
  const { minimum = -Infinity, maximum = Infinity, default: defaultValue } = schemaOf(name) ?? {};
  const value = Number(state.get(name) ?? fallback(name));
  return value >= minimum && value <= maximum ? value : Number(defaultValue);
}

/** The request being edited, written out for use elsewhere. The token is never part of it. */
import { renderPath } from "./daemon.js";
import { meshLabel } from "./library.js";
import { schemaOf } from "./schema.js";
import * as state from "./state.js";
import { token } from "./token.js";

/**
 * The JSON value of a field's text. What does not fit stays a string, for the daemon to refuse.
 * @param {string} name
 * @param {string} text
 */
function typed(name, text) {
  const types = [schemaOf(name)?.type].flat();
  const numbers = text.split(",").map((part) => (part.trim() ? Number(part) : NaN));
  if (types.includes("boolean") && /^(true|false|1|0)$/i.test(text)) return /^[t1]/i.test(text);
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

function nested() {
  const body = Object.create(null);
  for (const [name, text] of Object.entries(state.request())) {
    const [, group, member] = /^(camera|material|params|sequence)\.(.*)/.exec(name) ?? [];
    if (group) body[group] = { ...body[group], [member]: typed(name, text) };
    else body[name] = typed(name, text);
  }
  return body;
}

/**
 * One word of a POSIX shell.
 * @param {string} text
 */
function quote(text) {
  return `'${text.replaceAll("'", "'\\''")}'`;
}

/** Letters, digits and dashes, then the extension: safe as a path and as an argument. */
export function fileName() {
  const format = state.get("format") ?? "png";
  const model = meshLabel(state.get("mesh") ?? "").replace(/\.\w+$/, "").slice(0, 40);
  const words = `${model} ${state.get("effect") ?? ""}`.toLowerCase().match(/[\p{L}\p{N}]+/gu);
  const extension = format === "sheet" ? "png" : format.replace(/\W/g, "");
  return `${words?.join("-") ?? "render"}.${extension}`;
}

export function asJson() {
  return JSON.stringify(nested(), null, 2);
}

export function asUrl() {
  return new URL(renderPath(state.request()), location.href).href;
}

export function asCurl() {
  return [
    `curl --fail ${quote(new URL("v1/render", location.href).href)}`,
    ...(token() ? ['-H "Authorization: Bearer $FACETD_TOKEN"'] : []),
    `-d ${quote(JSON.stringify(nested()))}`,
    `-o ${quote(fileName())}`,
  ].join(" \\\n  ");
}

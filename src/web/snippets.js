/** The request that Download makes, written out for use elsewhere. It never holds the token. */
import { renderPath } from "./daemon.js";
import { fileName, savedRequest } from "./download.js";
import { schemaOf, typed } from "./schema.js";
import { token } from "./token.js";

function nested() {
  const body = Object.create(null);
  for (const [name, text] of Object.entries(savedRequest())) {
    const [group, member] = schemaOf(name) ? name.split(".") : [];
    if (member) body[group] = { ...body[group], [member]: typed(name, text) };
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

export function asJson() {
  return JSON.stringify(nested(), null, 2);
}

export function asUrl() {
  return new URL(renderPath(savedRequest()), location.href).href;
}

export function asCurl() {
  return [
    `curl --fail ${quote(new URL("v1/render", location.href).href)}`,
    ...(token() ? ['-H "Authorization: Bearer $FACETD_TOKEN"'] : []),
    `-d ${quote(JSON.stringify(nested()))}`,
    `-o ${quote(fileName())}`,
  ].join(" \\\n  ");
}

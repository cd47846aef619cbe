/** Calls the API. Paths are relative, so that the page works under a proxy's prefix. */
import { query } from "./state.js";
import { replaceToken, token } from "./token.js";

/** A refusal. `field` is the dotted name of the field at fault, or empty. */
export class Problem extends Error {
  /** @param {string} detail */
  constructor(detail, field = "") {
    super(detail);
    this.field = field;
  }
}

/** @param {Response} reply */
async function readProblem(reply) {
  const unexplained = { detail: `The server answered with status ${reply.status}.` };
  /** @type {{detail: string, pointer?: string}} */
  const { detail, pointer = "" } = await reply.json().catch(() => unexplained);
  const steps = pointer.split("/").slice(1, 3);
  return new Problem(detail, steps.join(".").replaceAll("~1", "/").replaceAll("~0", "~"));
}

/**
 * Asks for the token as often as it is refused. Throws a Problem for any other refusal.
 * @param {string} path
 * @param {RequestInit} options
 */
export async function call(path, options = {}) {
  for (;;) {
    const sent = token();
    /** @type {HeadersInit} */
    const headers = sent ? { Authorization: `Bearer ${sent}` } : {};
    const reply = await fetch(path, { ...options, headers });
    if (reply.ok) return reply;
    const problem = await readProblem(reply);
    if (reply.status !== 401) throw problem;
    await replaceToken(sent, problem.message);
  }
}

/**
 * @param {string} path
 * @param {RequestInit} [options]
 */
export async function callForJson(path, options) {
  return (await call(path, options)).json();
}

/** @param {import("./state.js").Fields} fields */
export function renderPath(fields) {
  return `v1/render?${query(fields)}`;
}

/**
 * @param {import("./state.js").Fields} fields
 * @param {AbortSignal} signal
 */
export async function render(fields, signal) {
  return (await call(renderPath(fields), { signal })).blob();
}

/** Calls the API. Paths are relative, so that the page works under a proxy's prefix. */
import { byteSize } from "./dom.js";
import { query } from "./state.js";
import { replaceToken, token } from "./token.js";

const NO_ANSWER = "The server did not answer. Check that facetd is running, then try again.";
const ON_BROKEN_EFFECT = "The picture is drawn again when you save its file.";

/** A clause of the API's advice that only helps someone who writes the HTTP request. */
const ADVICE_ON_HTTP = / \(curl [^)]*\)|; [^;]*(\bcurl\b|Content-[A-Z]|\/v1\/)[^;]*/g;

/** @type {Record<string, string>} What to say in place of the API's detail, by its code. */
const WORDING = {
  mesh_not_found: "This model is not on the server. It may have been removed.",
  foreign_origin: "The server does not take requests from this address. See its --allow-origin.",
};

/** A failure that a user can read. `field` is the dotted name of the field at fault, or empty. */
export class Problem extends Error {
  /** @param {string} message */
  constructor(message, field = "", code = "") {
    super(message);
    this.field = field;
    this.code = code;
  }
}

/** @param {{detail: string, code?: string, pointer?: string}} refusal */
export function problemOf({ detail, code = "", pointer = "" }) {
  const steps = pointer.split("/").slice(1, 3);
  const field = steps.join(".").replaceAll("~1", "/").replaceAll("~0", "~");
  if (code === "effect_broken") return new Problem(`${ON_BROKEN_EFFECT}\n${detail}`, field, code);
  const plain = detail
    .replace(ADVICE_ON_HTTP, "")
    .replace(/^the body\b/, "the upload")
    .replace(/(?<=limit of )(\d+) bytes/, (_, bytes) => byteSize(Number(bytes)));
  return new Problem(WORDING[code] ?? plain, field, code);
}

/**
 * A connection can also break while the body is read, which the browser reports as a TypeError.
 * @param {unknown} error Whatever a call threw.
 */
export function asProblem(error) {
  if (error instanceof Problem) return error;
  return new Problem(NO_ANSWER);
}

/**
 * Asks for the token as often as it is refused. Throws a Problem for any other refusal.
 * @param {(headers: Record<string, string>) => Promise<Response>} attempt
 */
async function authorized(attempt) {
  for (;;) {
    const sent = token();
    const reply = await attempt(sent ? { Authorization: `Bearer ${sent}` } : {});
    if (reply.ok) return reply;
    if (reply.status === 401) {
      await replaceToken(sent);
      continue;
    }
    const fromProxy = { detail: `The server answered with status ${reply.status}.` };
    throw problemOf({ ...fromProxy, ...(await reply.json().catch(() => null)) });
  }
}

/**
 * @param {string} path
 * @param {RequestInit} options
 */
export function call(path, options = {}) {
  return authorized((headers) => fetch(path, { ...options, headers }));
}

/**
 * @param {string} path
 * @param {RequestInit} [options]
 */
export async function callForJson(path, options) {
  return (await call(path, options)).json();
}

/**
 * Posts a form. Unlike fetch, XMLHttpRequest tells how much has been sent.
 * @param {string} path
 * @param {FormData} form
 * @param {(sent: number, total: number) => void} onProgress In bytes.
 * @param {AbortSignal} signal
 */
export function post(path, form, onProgress, signal) {
  return authorized(
    (headers) =>
      new Promise((resolve, reject) => {
        if (signal.aborted) throw signal.reason;
        const request = new XMLHttpRequest();
        request.open("POST", path);
        for (const [name, value] of Object.entries(headers)) request.setRequestHeader(name, value);
        request.upload.onprogress = (event) => onProgress(event.loaded, event.total);
        request.onload = () => resolve(new Response(request.response, { status: request.status }));
        request.onerror = request.onabort = reject;
        signal.addEventListener("abort", () => request.abort());
        request.send(form);
      }),
  );
}

/** @param {string} name */
export function meshPath(name) {
  return `v1/meshes/${encodeURIComponent(name)}`;
}

/** @param {import("./state.js").Fields} fields */
export function renderPath(fields) {
  return `v1/render?${query(fields)}`;
}

/**
 * @param {import("./state.js").Fields} fields
 * @param {AbortSignal} [signal]
 */
export function render(fields, signal) {
  return call(renderPath(fields), { signal });
}

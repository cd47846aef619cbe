/** Saves the request's reply as a file, showing progress. A second press cancels. */
import { call, renderPath } from "./daemon.js";
import { find, make } from "./dom.js";
import { clearProblem, showProblem } from "./problems.js";
import { fileName } from "./snippets.js";
import * as state from "./state.js";

const button = find("#download", HTMLButtonElement);
const bar = find("#saving progress", HTMLProgressElement);
const status = find("#saving span", HTMLElement);

/** @type {AbortController | null} */
let running = null;

/**
 * A sequence is sent as it is drawn, so its length is unknown and only the bytes are counted.
 * @param {Response} reply
 */
function readCounting(reply) {
  const total = Number(reply.headers.get("Content-Length"));
  let received = 0;
  const counter = new TransformStream({
    transform(chunk, output) {
      received += chunk.length;
      status.textContent = `${Math.ceil(received / 1000).toLocaleString("en")} kB`;
      if (total) bar.value = received / total;
      output.enqueue(chunk);
    },
  });
  return new Response(reply.body?.pipeThrough(counter), { headers: reply.headers }).blob();
}

/** @param {AbortSignal} signal */
async function save(signal) {
  const download = fileName();
  const blob = await readCounting(await call(renderPath(state.request()), { signal }));
  const href = URL.createObjectURL(blob);
  make("a", { href, download }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

function showProgress() {
  button.textContent = running ? "Cancel" : "Download";
  find("#saving", HTMLElement).hidden = !running;
  bar.removeAttribute("value");
  status.textContent = "Rendering…";
}

async function press() {
  if (running) return running.abort();
  running = new AbortController();
  const { signal } = running;
  clearProblem();
  showProgress();
  await save(signal).catch((error) => signal.aborted || showProblem(error));
  running = null;
  showProgress();
}

export function startDownload() {
  button.addEventListener("click", press);
}

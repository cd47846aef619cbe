/** Saves the still, one frame or the whole animation as a file, showing progress. */
import { render } from "./daemon.js";
import { byteSize, counted, find, make, write } from "./dom.js";
import { modelLabel } from "./model.js";
import { dismiss, notifyOfWork } from "./notices.js";
import { report, resolve } from "./problems.js";
import { format, frameRequest, wholeRequest } from "./request.js";
import { currentFrame, frameRange, isPlaying, isSequence } from "./sequence.js";
import * as state from "./state.js";

const button = find("#download", HTMLButtonElement);
const oneFrame = find("#extent [value=frame]", HTMLInputElement);
const allFrames = find("#extent [value=all]", HTMLInputElement);

/** For a format that can hold either. It follows Play and Pause, and the user's choice. */
let prefersFrame = false;

function savesFrame() {
  return isSequence() && oneFrame.checked;
}

/** @returns {state.Fields} */
export function savedRequest() {
  return savesFrame() ? frameRequest(currentFrame()) : wholeRequest();
}

/** Letters, digits and dashes, then the extension: safe as a path and as an argument. */
export function fileName() {
  const model = modelLabel(state.get("mesh") ?? "")
    .replace(/\.\w+$/, "")
    .slice(0, 40);
  const effect = state.get("effect")?.replace(/^none$/, "") ?? "";
  const frame = savesFrame() ? `frame ${currentFrame() + 1}` : "";
  const words = `${model} ${effect} ${frame}`.toLowerCase().match(/[\p{L}\p{N}]+/gu);
  const extension = format() === "sheet" ? "png" : format().replace(/\W/g, "");
  return `${words?.join("-") ?? "render"}.${extension}`;
}

/**
 * A sequence is sent as it is drawn, so its length is unknown and only the bytes are counted.
 * @param {Response} reply
 * @param {ReturnType<typeof notifyOfWork>} show
 */
function readCounting(reply, show) {
  const total = Number(reply.headers.get("Content-Length"));
  let received = 0;
  const counter = new TransformStream({
    transform(chunk, output) {
      received += chunk.length;
      show(byteSize(received), total ? received / total : undefined);
      output.enqueue(chunk);
    },
  });
  return new Response(reply.body?.pipeThrough(counter), { headers: reply.headers }).blob();
}

async function save() {
  const [download, work] = [fileName(), new AbortController()];
  const show = notifyOfWork(work, `Making ${download}`);
  show("Rendering…");
  resolve(button);
  button.setAttribute("aria-disabled", "true");
  try {
    const blob = await readCounting(await render(savedRequest(), work.signal), show);
    const href = URL.createObjectURL(blob);
    make("a", { href, download }).click();
    setTimeout(() => URL.revokeObjectURL(href), 60_000);
  } catch (error) {
    if (!work.signal.aborted)
      report(button, `${download} was not saved`, error, { "Try again": save });
  }
  dismiss(work);
  button.removeAttribute("aria-disabled");
}

function showExtent() {
  const { first, last } = frameRange();
  oneFrame.disabled = /^(mp4|zip|sheet)$/i.test(format());
  allFrames.disabled = /^(jpe?g|stl|glb)$/i.test(format());
  oneFrame.checked = allFrames.disabled || (prefersFrame && !oneFrame.disabled);
  allFrames.checked = !oneFrame.checked;
  find("#extent", HTMLElement).hidden = !isSequence();
  write(find("#frame-count", HTMLElement), counted(last - first + 1, "frame"));
}

export function startDownload() {
  button.addEventListener("click", (event) => {
    const isRepeat = event.detail > 1 || button.hasAttribute("aria-disabled");
    if (!isRepeat) save();
  });
  for (const radio of [oneFrame, allFrames])
    radio.addEventListener("change", () => (prefersFrame = oneFrame.checked));
  const pausedFrame = () => (isPlaying() ? undefined : state.get("frame"));
  state.addView(
    state.whenChanged(
      () => [pausedFrame()],
      () => (prefersFrame = !!pausedFrame()),
    ),
  );
  state.addView(showExtent);
}

/**
 * Keeps the stage in step with the state.
 *
 * A change cancels the request under way, with one exception: during a gesture a small draft is
 * left to finish, and the next is of the newest state. Cancelling those too would show nothing
 * until the gesture ended.
 */
import { setShownView, shownView } from "./camera.js";
import { asProblem } from "./daemon.js";
import { caption, find } from "./dom.js";
import { fetchFrame } from "./frames.js";
import { openLibrary } from "./library.js";
import { currentModel, loadModel, modelLabel } from "./model.js";
import { report, resolve } from "./problems.js";
import { currentFrame, fps, frameAfter, isPlaying, setPlayhead } from "./sequence.js";
import * as state from "./state.js";
import { chooseEffect } from "./switching.js";
import { switchOff } from "./transport.js";

const DRAFT_SIDE = 420;
const PLAYING_SIDE = 720;
const FRAMES_AHEAD = 2;
const DEBOUNCE_MS = 150;

const stage = find("#stage", HTMLElement);
const picture = find("#picture", HTMLImageElement);

let running = new AbortController();
let isDrafting = false;
let isDraftStale = false;

/** @param {number} ms */
function sleep(ms) {
  return new Promise((resolve) => setTimeout(resolve, ms));
}

function stageSide() {
  return Math.max(stage.clientWidth, stage.clientHeight, DRAFT_SIDE) * devicePixelRatio;
}

/**
 * @param {import("./frames.js").Frame} frame
 * @param {AbortSignal} signal
 */
function show({ blob, view }, signal) {
  if (signal.aborted) throw signal.reason;
  URL.revokeObjectURL(picture.src);
  picture.src = URL.createObjectURL(blob);
  stage.classList.remove("failed");
  setShownView(view);
  resolve(stage);
  state.refresh();
}

/**
 * @param {number} side
 * @param {AbortSignal} signal
 */
async function drawFrame(side, signal) {
  const started = performance.now();
  show(await fetchFrame(currentFrame(), side, signal), signal);
  find("#timing", HTMLElement).textContent = `${Math.round(performance.now() - started)} ms`;
}

/** @param {AbortSignal} signal */
async function drawDrafts(signal) {
  while (isDraftStale && !signal.aborted) {
    isDraftStale = false;
    if (isPlaying()) setPlayhead(frameAfter(currentFrame()));
    await drawFrame(DRAFT_SIDE, signal);
    for (let ms = 0; ms < DEBOUNCE_MS && !isDraftStale; ms += 10) await sleep(10);
  }
}

/**
 * Fetches each frame once, so the first round is as fast as the daemon and the rest keep time.
 * @param {AbortSignal} signal
 */
async function loop(signal) {
  /** @type {Promise<import("./frames.js").Frame>[]} */
  const frames = [];
  const side = Math.min(stageSide(), PLAYING_SIDE);
  let due = 0;
  for (let frame = currentFrame(); !signal.aborted; frame = frameAfter(frame)) {
    for (let ahead = 0, next = frame; ahead <= FRAMES_AHEAD; ahead++, next = frameAfter(next))
      (frames[next] ??= fetchFrame(next, side, signal)).catch(() => {});
    const drawn = await frames[frame];
    if (!signal.aborted) setPlayhead(frame);
    show(drawn, signal);
    due = Math.max(due + 1000 / fps(), performance.now());
    await sleep(due - performance.now());
  }
}

/**
 * What to offer when the daemon blames something that has no row to reset.
 * @param {string} field
 * @returns {import("./notices.js").Actions}
 */
function remediesFor(field) {
  if (field === "effect") return { "Turn the effect off": () => chooseEffect("none") };
  if (field === "sequence") return { "Turn Animation off": switchOff };
  return { "Try again": () => redraw() };
}

/** @param {unknown} error */
function showFailure(error) {
  const label = modelLabel(state.get("mesh") ?? "");
  const { code, field } = asProblem(error);
  const remedies = remediesFor(field);
  stage.classList.add("failed");
  if (code === "effect_broken")
    report(stage, `${caption(state.get("effect") ?? "")} has a mistake`, error);
  else if (currentModel()) report(stage, "This cannot be drawn", error, remedies);
  else {
    remedies["Choose another"] = openLibrary;
    report(stage, `${label} cannot be opened`, error, remedies);
  }
}

/** Draws the state afresh. */
export async function redraw(isGesture = false) {
  isDraftStale = isGesture;
  if (isGesture && isDrafting) return;
  running.abort();
  running = new AbortController();
  const { signal } = running;
  if (!shownView()) picture.removeAttribute("src");
  stage.classList.toggle("playing", isPlaying());
  stage.setAttribute("aria-busy", "true");
  try {
    isDrafting = isGesture;
    await loadModel();
    await drawDrafts(signal);
    if (signal.aborted) return;
    isDrafting = false;
    await (isPlaying() ? loop(signal) : drawFrame(stageSide(), signal));
  } catch (error) {
    if (!signal.aborted) showFailure(error);
  }
  if (signal.aborted) return;
  isDrafting = false;
  if (isDraftStale) redraw();
  else stage.setAttribute("aria-busy", "false");
}

export function startPreview() {
  picture.addEventListener("load", () =>
    stage.style.setProperty("--aspect", String(picture.naturalWidth / picture.naturalHeight)),
  );
  state.watch(redraw);
  let side = stageSide();
  addEventListener("resize", () => {
    if (stageSide() > side) redraw(true);
    side = stageSide();
  });
}

/**
 * Keeps the stage in step with the state.
 *
 * A change cancels the request under way, with one exception: during a gesture a small draft is
 * left to finish, and the next is of the newest state. Cancelling those too would show nothing
 * until the gesture ended.
 */
import { currentFrame, fetchFrame, frameCount } from "./frames.js";
import { find } from "./dom.js";
import { clearProblem, showProblem } from "./problems.js";
import { numberOf } from "./schema.js";
import * as state from "./state.js";

const DRAFT_SIDE = 420;
const PLAYING_SIDE = 720;
const FRAMES_AHEAD = 2;
const DEBOUNCE_MS = 150;

const stage = find("#stage", HTMLElement);
const picture = find("#picture", HTMLImageElement);

let running = new AbortController();
let isDrafting = false;
let isDraftStale = false;

/** @type {((frame: number) => void) | null} Set while playing, and told of each frame. */
let onFrame = null;

/** @param {number} ms */
function sleep(ms) {
  return new Promise((resolve) => setTimeout(resolve, ms));
}

function stageSide() {
  return Math.max(stage.clientWidth, stage.clientHeight, DRAFT_SIDE) * devicePixelRatio;
}

/**
 * @param {Blob} blob
 * @param {AbortSignal} signal
 */
function show(blob, signal) {
  if (signal.aborted) throw signal.reason;
  URL.revokeObjectURL(picture.src);
  picture.src = URL.createObjectURL(blob);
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
    await drawFrame(DRAFT_SIDE, signal);
    for (let ms = 0; ms < DEBOUNCE_MS && !isDraftStale; ms += 10) await sleep(10);
  }
}

/**
 * Fetches each frame once, so the first round is as fast as the daemon and the rest keep time.
 * @param {AbortSignal} signal
 */
async function loop(signal) {
  /** @type {Promise<Blob>[]} */
  const frames = [];
  const count = frameCount();
  const side = Math.min(stageSide(), PLAYING_SIDE);
  let due = 0;
  for (let frame = currentFrame(); !signal.aborted; frame = (frame + 1) % count) {
    for (let next = frame; next <= frame + FRAMES_AHEAD; next++)
      (frames[next % count] ??= fetchFrame(next % count, side, signal)).catch(() => {});
    show(await frames[frame], signal);
    onFrame?.(frame);
    due = Math.max(due + 1000 / numberOf("sequence.fps"), performance.now());
    await sleep(due - performance.now());
  }
}

/** @param {boolean} isGesture */
async function update(isGesture) {
  isDraftStale = isGesture;
  if (isGesture && isDrafting) return;
  running.abort();
  running = new AbortController();
  const { signal } = running;
  clearProblem();
  stage.setAttribute("aria-busy", "true");
  try {
    isDrafting = isGesture;
    await drawDrafts(signal);
    if (signal.aborted) return;
    isDrafting = false;
    await (onFrame && state.isSequence() ? loop(signal) : drawFrame(stageSide(), signal));
  } catch (error) {
    if (!signal.aborted) showProblem(error);
  }
  if (signal.aborted) return;
  isDrafting = false;
  if (isDraftStale) update(false);
  else stage.setAttribute("aria-busy", "false");
}

/**
 * Plays, or with null stops, from the next change of state.
 * @param {((frame: number) => void) | null} listener
 */
export function setPlaying(listener) {
  onFrame = listener;
  stage.classList.toggle("playing", listener !== null);
}

export function startPreview() {
  picture.addEventListener("load", () =>
    picture.style.setProperty("--aspect", String(picture.naturalWidth / picture.naturalHeight)),
  );
  state.watch(update);
}

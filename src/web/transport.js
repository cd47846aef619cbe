/** The play button, the scrubber, and the switch between a still and a sequence. */
import { currentFrame, frameCount } from "./frames.js";
import { find, slide } from "./dom.js";
import { setPlaying } from "./preview.js";
import * as state from "./state.js";

const button = find("#play", HTMLButtonElement);
const scrubber = find("#scrub", HTMLInputElement);
const animated = find("#animated", HTMLInputElement);
let isPlaying = false;

/** @param {number} frame */
function showPosition(frame) {
  scrubber.max = String(frameCount() - 1);
  slide(scrubber, String(frame));
  find("#position", HTMLElement).textContent = state.isSequence()
    ? `${frame + 1} / ${frameCount()}`
    : "Still";
}

/** @param {boolean} wanted */
function play(wanted) {
  isPlaying = wanted;
  button.textContent = wanted ? "Pause" : "Play";
  setPlaying(wanted ? showPosition : null);
}

/** @returns {state.Changes} What makes the request a sequence, at the scrubber's frame. */
function atScrubber() {
  return { "sequence.frames": String(frameCount()), frame: scrubber.value };
}

export function togglePlaying() {
  play(!isPlaying);
  state.change(atScrubber());
}

export function startTransport() {
  button.addEventListener("click", togglePlaying);
  scrubber.addEventListener("input", () => {
    play(false);
    state.change(atScrubber(), true);
  });
  animated.addEventListener("change", () => {
    const format = state.isVideo() ? undefined : state.get("format");
    if (animated.checked) togglePlaying();
    else state.change({ ...state.without("sequence."), frame: undefined, format });
  });
  state.watch(() => {
    animated.checked = state.isSequence();
    if (!animated.checked) play(false);
    showPosition(currentFrame());
  });
}

/** The play button, the scrubber, and the switch between a still and a sequence. */
import { find, slide, write } from "./dom.js";
import { dismiss, notify } from "./notices.js";
import { labelOf } from "./schema.js";
import * as sequence from "./sequence.js";
import * as state from "./state.js";

const button = find("#play", HTMLButtonElement);
const scrubber = find("#scrub", HTMLInputElement);
const animated = find("#animated", HTMLInputElement);

/** @param {state.Changes} changes To make in the same step. */
export function play(changes = {}) {
  sequence.setPlayhead(sequence.currentFrame());
  const { animation } = sequence.isSequence() ? state.all() : { animation: "on" };
  state.change({ ...changes, animation, frame: undefined });
}

/** Goes back to a still, and keeps the settings of the sequence. */
export function switchOff() {
  state.change({ ...sequence.pausedAt(), animation: "off" });
}

export function togglePlaying() {
  if (sequence.isPlaying()) state.change(sequence.pausedAt());
  else play();
}

/** @param {number} frame How far along the scrubber it is, for CSS. */
export function percentAt(frame) {
  return `${100 * Math.min(frame / (sequence.frameCount() - 1 || 1), 1)}%`;
}

function showPosition() {
  const [frame, count] = [sequence.currentFrame(), sequence.frameCount()];
  const { first, last } = sequence.frameRange();
  animated.checked = sequence.isSequence();
  if (!animated.checked) sequence.setPlayhead(null);
  scrubber.max = String(count - 1);
  slide(scrubber, String(frame));
  scrubber.style.setProperty("--first", percentAt(first));
  scrubber.style.setProperty("--last", percentAt(last));
  write(button, sequence.isPlaying() ? "Pause" : "Play");
  write(find("#position", HTMLElement), animated.checked ? `${frame + 1} / ${count}` : "Still");
}

function hasMotion() {
  const hasKeys = Object.values(sequence.activeTracks()).some((keys) => keys.length > 1);
  return hasKeys || state.get("clip") !== undefined || Number(sequence.setting("turns")) !== 0;
}

/** Says why Play moves less than it might. */
function advise() {
  const held = sequence.heldFields();
  const labels = held.map(labelOf).join(" and ");
  const release = () => state.change(Object.fromEntries(held.map((name) => [name, undefined])));
  dismiss(button);
  if (!sequence.isPlaying()) return;
  if (held.length > 0) {
    const title = `${labels} ${held.length > 1 ? "stay at your values" : "stays at your value"}`;
    const text = "The effect animates only the fields that you have not set.";
    notify(button, "advice", title, text, { [`Animate ${labels}`]: release });
  } else if (!hasMotion()) {
    const text = "Turn on Showcase, set Turns, or give a field two keys.";
    notify(button, "advice", "Nothing is set to move", text);
  }
}

export function startTransport() {
  button.addEventListener("click", togglePlaying);
  scrubber.addEventListener("input", () =>
    state.change(sequence.pausedAt(scrubber.valueAsNumber), true),
  );
  animated.addEventListener("change", () => {
    if (animated.checked) play();
    else switchOff();
  });
  state.addView(showPosition);
  state.watch(
    state.whenChanged(() => [sequence.isPlaying(), hasMotion(), ...sequence.heldFields()], advise),
  );
}

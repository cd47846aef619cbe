/** A lane under the scrubber for each field that has keys. A key is dragged to another frame. */
import { caption, find, iconButton, make } from "./dom.js";
import { setKeys, toggleKey } from "./edits.js";
import { labelOf, schemaOf } from "./schema.js";
import * as sequence from "./sequence.js";
import * as state from "./state.js";
import { percentAt } from "./transport.js";

/** @type {Map<string, ReturnType<typeof makeLane>>} */
const lanes = new Map();

/**
 * A key stays between its neighbours.
 * @param {string} name
 * @param {number} index
 * @param {number} wanted A frame.
 */
function moveKey(name, index, wanted) {
  const keys = sequence.keysOf(name);
  const frames = keys.map(sequence.frameOf);
  const earliest = (frames[index - 1] ?? -1) + 1;
  const latest = (frames[index + 1] ?? sequence.frameCount()) - 1;
  const frame = Math.max(earliest, Math.min(Math.round(wanted), latest));
  if (frame === frames[index] || earliest > latest) return;
  keys[index] = { ...keys[index], time: sequence.timeOf(frame) };
  setKeys(name, keys, frame, true);
}

/**
 * @param {string} name
 * @param {number} index
 * @param {HTMLElement} track
 */
function makeHandle(name, index, track) {
  const frame = () => sequence.frameOf(sequence.keysOf(name)[index]);
  const handle = iconButton("key own", `${labelOf(name)}, key ${index + 1}`, () =>
    state.change(sequence.pausedAt(frame())),
  );
  let pressedAt = 0;
  handle.addEventListener("pointerdown", (event) => {
    pressedAt = event.x;
    handle.setPointerCapture(event.pointerId);
  });
  handle.addEventListener("pointermove", (event) => {
    if (!handle.hasPointerCapture(event.pointerId) || Math.abs(event.x - pressedAt) < 4) return;
    const { left, width } = track.getBoundingClientRect();
    pressedAt = NaN;
    moveKey(name, index, ((event.x - left) / width) * (sequence.frameCount() - 1));
  });
  handle.addEventListener("keydown", ({ key }) => {
    if (key === "ArrowLeft") moveKey(name, index, frame() - 1);
    if (key === "ArrowRight") moveKey(name, index, frame() + 1);
    const others = sequence.keysOf(name).filter((_, i) => i !== index);
    if (key === "Delete" || key === "Backspace") setKeys(name, others);
  });
  return handle;
}

/** @param {string} name */
function makeLane(name) {
  const track = make("div", { className: "track" });
  const easings = (schemaOf("sequence.easing")?.enum ?? [])
    .map(String)
    .map((one) => new Option(caption(one), one));
  const easing = make("select", { title: "The pace from this key to the next" }, ...easings);
  const remove = iconButton("close", "Remove this key", () => toggleKey(name, ""));
  const tools = make("div", { className: "tools" }, easing, remove);
  const element = make(
    "div",
    { className: "lane" },
    make("span", { title: name }, labelOf(name)),
    track,
    tools,
  );
  element.dataset.lane = name;
  easing.addEventListener("change", () => {
    const eased = (/** @type {import("./sequence.js").Key} */ key) =>
      sequence.isAtCurrentFrame(key) ? { ...key, easing: easing.value } : key;
    setKeys(name, sequence.keysOf(name).map(eased));
  });

  /** @type {HTMLElement[]} */
  const handles = [];
  function refresh() {
    const keys = sequence.keysOf(name);
    const current = sequence.isPlaying() ? undefined : keys.find(sequence.isAtCurrentFrame);
    for (const handle of handles.splice(keys.length)) handle.remove();
    for (const [i, key] of keys.entries()) {
      handles[i] ??= track.appendChild(makeHandle(name, i, track));
      handles[i].style.left = percentAt(sequence.frameOf(key));
      handles[i].classList.toggle("here", key === current);
    }
    tools.classList.toggle("idle", !current);
    easing.value = sequence.easingOf(current ?? {});
  }
  return { element, refresh };
}

function showLanes() {
  const names = sequence.isSequence() ? Object.keys(sequence.ownTracks()) : [];
  for (const [name, { element }] of lanes)
    if (!names.includes(name) && lanes.delete(name)) element.remove();
  for (const name of names) {
    const lane = lanes.get(name) ?? makeLane(name);
    if (!lanes.has(name)) find("#lanes", HTMLElement).append(lane.element);
    lanes.set(name, lane);
    lane.refresh();
  }
}

export function startLanes() {
  state.addView(showLanes);
}

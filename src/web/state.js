/**
 * The request being edited, as the dotted fields of a query. It lives in the address's fragment,
 * with two fields of the page's own: `animation`, on or off, and `frame`, where it is paused.
 * Each edit is a step in the browser's history, so Back undoes it.
 *
 * @typedef {Record<string, string>} Fields
 * @typedef {Record<string, string | undefined>} Changes An undefined value removes the field.
 * @typedef {(isGesture: boolean) => void} Listener During a gesture, more changes are coming.
 */

/** @type {Fields} */
export const INITIAL_SIZE = { width: "1200", height: "900" };
export const INITIAL = { mesh: "demo:knot", effect: "crystals", ...INITIAL_SIZE };

/** Browsers limit how often the address may change. */
const SAVE_DELAY_MS = 200;

/** A gesture of keys or the wheel has no end of its own, so a rest this long ends it. */
const GESTURE_GAP_MS = 800;

/** @type {Listener[]} */
const listeners = [];
/** @type {(() => void)[]} */
const views = [];
let values = load();
let saving = 0;
let gesture = { name: "", time: 0 };
let isPressed = false;

function load() {
  const given = new URLSearchParams(location.hash.slice(1) || INITIAL);
  return new Map([["mesh", INITIAL.mesh], ...given]);
}

/** @param {Fields} fields */
export function query(fields) {
  return String(new URLSearchParams(fields)).replaceAll("%3A", ":").replaceAll("%2C", ",");
}

/** @param {string} name */
export function get(name) {
  return values.get(name);
}

/** @returns {Fields} */
export function all() {
  return Object.fromEntries(values);
}

/**
 * @param {RegExp} pattern
 * @returns {Fields} Those whose names match.
 */
export function only(pattern) {
  return Object.fromEntries([...values].filter(([name]) => pattern.test(name)));
}

/** @param {RegExp} pattern */
export function hasAny(pattern) {
  return Object.keys(only(pattern)).length > 0;
}

/**
 * @param {RegExp} pattern
 * @returns {Changes} The changes that remove every field whose name matches.
 */
export function without(pattern) {
  return Object.fromEntries(Object.keys(only(pattern)).map((name) => [name, undefined]));
}

/**
 * A whole gesture is one step of the history, and moving the scrubber is none.
 * @param {Changes} changes
 * @param {boolean} isGesture
 */
function isNewStep(changes, isGesture) {
  const names = Object.keys(changes).filter((name) => name !== "frame");
  if (names.every((name) => changes[name] === get(name))) return false;
  const before = gesture;
  gesture = { name: isGesture ? names[0] : "", time: performance.now() };
  const hasRested = !isPressed && gesture.time - before.time > GESTURE_GAP_MS;
  return !isGesture || before.name !== gesture.name || hasRested;
}

/** @param {Changes} changes A gesture is known by the first of them. */
export function change(changes, isGesture = false) {
  const isStep = isNewStep(changes, isGesture);
  const save = () => history.replaceState(null, "", `#${query(all())}`);
  if (isStep) save();
  for (const [name, value] of Object.entries(changes)) {
    if (value === undefined) values.delete(name);
    else values.set(name, value);
  }
  clearTimeout(saving);
  if (isStep) history.pushState(null, "", `#${query(all())}`);
  else saving = setTimeout(save, SAVE_DELAY_MS);
  for (const listener of listeners) listener(isGesture);
  refresh();
}

/**
 * Calls `listener` now, and after each change.
 * @param {Listener} listener
 */
export function watch(listener) {
  listeners.push(listener);
  listener(false);
}

/**
 * Calls `view` now, after each change, and on each refresh.
 * @param {() => void} view
 */
export function addView(view) {
  views.push(view);
  view();
}

/** Call it when something outside the fields has changed, such as the frame that is playing. */
export function refresh() {
  for (const view of views) view();
}

/**
 * Makes a function that calls `update` at first, and then only if `read` gives other values.
 * @param {() => unknown[]} read
 * @param {() => void} update
 */
export function whenChanged(read, update) {
  /** @type {unknown[] | null} */
  let seen = null;
  return () => {
    const [before, now] = [seen, read()];
    seen = now;
    if (before?.length !== now.length || now.some((value, i) => value !== before[i])) update();
  };
}

/** @param {Event} event A drag is one gesture from press to release, however slow it is. */
function followPointer({ type }) {
  isPressed = type === "pointerdown";
  if (isPressed) gesture.name = "";
}

for (const type of ["pointerdown", "pointerup", "pointercancel"])
  addEventListener(type, followPointer, { capture: true });

// Unlike hashchange, this comes before a delayed save could overwrite the step that Back went to.
addEventListener("popstate", () => {
  values = load();
  gesture.name = "";
  change({});
});

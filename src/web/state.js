/**
 * The request being edited, as the dotted fields of a query. It lives in the address's fragment,
 * with `frame`, the position of the scrubber.
 *
 * @typedef {Record<string, string>} Fields
 * @typedef {Record<string, string | undefined>} Changes An undefined value removes the field.
 * @typedef {(isGesture: boolean) => void} Listener During a gesture, more changes are coming.
 */

const INITIAL = { mesh: "demo:knot", effect: "crystals", width: "1200", height: "900" };

/** Browsers limit how often the address may change. */
const SAVE_DELAY_MS = 200;

/** @type {Listener[]} */
const listeners = [];
let values = load();
let saving = 0;

function load() {
  const given = new URLSearchParams(location.hash.slice(1) || INITIAL);
  return new Map([["mesh", INITIAL.mesh], ...given]);
}

function save() {
  history.replaceState(null, "", `#${query(Object.fromEntries(values))}`);
}

/** @param {Fields} fields */
export function query(fields) {
  return String(new URLSearchParams(fields)).replaceAll("%3A", ":").replaceAll("%2C", ",");
}

/** @param {string} name */
export function get(name) {
  return values.get(name);
}

/** @returns {Fields} What the daemon is asked for. An exact eye takes the place of the angles. */
export function request() {
  const unsent = values.has("camera.eye") ? /^(frame|camera\.(yaw|pitch|fit))$/ : /^frame$/;
  return Object.fromEntries([...values].filter(([name]) => !unsent.test(name)));
}

/** A video is a sequence even with no sequence field. */
export function isVideo() {
  return get("format") === "mp4";
}

export function isSequence() {
  return isVideo() || [...values.keys()].some((name) => name.startsWith("sequence."));
}

/**
 * @param {string} prefix
 * @returns {Changes} The changes that remove every field with this prefix.
 */
export function without(prefix) {
  const names = [...values.keys()].filter((name) => name.startsWith(prefix));
  return Object.fromEntries(names.map((name) => [name, undefined]));
}

/** @param {Changes} changes */
export function change(changes, isGesture = false) {
  for (const [name, value] of Object.entries(changes)) {
    if (value === undefined) values.delete(name);
    else values.set(name, value);
  }
  clearTimeout(saving);
  saving = setTimeout(save, SAVE_DELAY_MS);
  for (const listener of listeners) listener(isGesture);
}

/** Keeps only the model and the effect. */
export function reset() {
  change({ ...without(""), ...INITIAL, mesh: get("mesh"), effect: get("effect") });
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
 * Calls `listener` now, and whenever one of these fields has another value.
 * @param {string[]} names
 * @param {() => void} listener
 */
export function watchFields(names, listener) {
  let seen = "";
  watch(() => {
    const now = JSON.stringify(names.map(get));
    if (now === seen) return;
    seen = now;
    listener();
  });
}

addEventListener("hashchange", () => {
  values = load();
  change({});
});

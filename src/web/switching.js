/** Switches the model or the effect. Each keeps its own settings and keys until the tab closes. */
import { isDemo } from "./model.js";
import { ANIMATE } from "./schema.js";
import { ownTracks, splitTracks, writeTracks } from "./sequence.js";
import * as state from "./state.js";

/** The fields that suit one model or one effect, and would be wrong for the next. */
const OWN_FIELDS = {
  mesh: /^(version|up|part|plate|variant|clip|grid)$|^(camera|material|region)\./,
  effect: /^(params\.|glow$)/,
};
const EFFECT_CHOSEN = "facetd-effect-chosen";

/** @typedef {keyof typeof OWN_FIELDS} Owner */

/** @param {Owner} owner */
function save(owner) {
  const [keys] = splitTracks(ownTracks(), OWN_FIELDS[owner]);
  const settings = [state.only(OWN_FIELDS[owner]), keys];
  sessionStorage.setItem(`facetd-${owner}:${state.get(owner) ?? "none"}`, JSON.stringify(settings));
}

/** @param {Partial<Record<Owner, string>>} switches */
function switchTo(switches) {
  /** @type {state.Changes} */
  const changes = {};
  let tracks = ownTracks();
  for (const [owner, name] of /** @type {[Owner, string][]} */ (Object.entries(switches))) {
    const saved = sessionStorage.getItem(`facetd-${owner}:${name}`);
    const [fields, keys] = JSON.parse(saved ?? "[]");
    Object.assign(changes, state.without(OWN_FIELDS[owner]), { [owner]: name }, fields);
    const [, shared] = splitTracks(tracks, OWN_FIELDS[owner]);
    tracks = { ...shared, ...keys };
  }
  state.change({ ...changes, [ANIMATE]: writeTracks(tracks) });
}

/** @param {string} name */
export function chooseEffect(name) {
  sessionStorage.setItem(EFFECT_CHOSEN, "yes");
  switchTo({ effect: name });
}

/**
 * The effect that the page opens with belongs to the demos, unless the user has chosen it.
 * @param {string} name
 */
export function chooseModel(name) {
  const leavesDemos = isDemo(state.get("mesh") ?? "") && !isDemo(name);
  const isInitial =
    state.get("effect") === state.INITIAL.effect && !sessionStorage.getItem(EFFECT_CHOSEN);
  switchTo(leavesDemos && isInitial ? { mesh: name, effect: "none" } : { mesh: name });
}

export function startSwitching() {
  state.watch(() => {
    save("mesh");
    save("effect");
  });
}

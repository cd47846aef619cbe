/**
 * Follows edits to the files of --effects-dir. The list of effects is read when the page gets the
 * focus, and twice a second while the effect on the stage is not a built-in one.
 */
import { redraw } from "./preview.js";
import { currentEffect, loadEffects } from "./schema.js";
import * as state from "./state.js";

const INTERVAL_MS = 500;

/** A failure is not reported, since the stage reports its own and the next check may succeed. */
async function check() {
  const before = currentEffect();
  if (!(await loadEffects().catch(() => false))) return;
  state.refresh();
  if (currentEffect() !== before) redraw();
}

async function poll() {
  const effect = currentEffect();
  if (!document.hidden && (!effect || effect.hash)) await check();
  setTimeout(poll, INTERVAL_MS);
}

export function startLive() {
  addEventListener("focus", check);
  setTimeout(poll, INTERVAL_MS);
}

/** The effects to choose from, each drawn on the current model. */
import { caption, find, make } from "./dom.js";
import { currentModel, subject } from "./model.js";
import { currentEffect, effects } from "./schema.js";
import * as state from "./state.js";
import { chooseEffect } from "./switching.js";
import { pictureChoice, thumbnail } from "./thumbnails.js";

const SIDE = 176;
const strip = find("#effects", HTMLElement);

/** @param {import("./schema.js").Effect} effect */
function makeCard(effect) {
  const { radio, card } = pictureChoice(
    "effect",
    effect.name,
    caption(effect.name),
    make("canvas"),
  );
  card.title = effect.summary;
  radio.addEventListener("change", () => chooseEffect(effect.name));
  const draw = () => {
    const fields = { ...subject(), effect: effect.name };
    const blank = make("canvas", { className: "thumbnail", width: SIDE, height: SIDE });
    card.firstChild?.replaceWith(currentModel() ? thumbnail(fields, SIDE) : blank);
  };
  const refresh = state.whenChanged(() => [currentModel()?.hash, state.query(subject())], draw);
  return { effect, radio, card, refresh };
}

export function startGallery() {
  /** @type {ReturnType<typeof makeCard>[]} */
  let cards = [];
  const list = () => {
    cards = effects.map((effect) => cards.find((old) => old.effect === effect) ?? makeCard(effect));
    strip.replaceChildren(...cards.map(({ card }) => card));
  };
  const mark = () => {
    for (const { effect, radio } of cards) radio.checked = effect === currentEffect();
    const card = cards.find(({ radio }) => radio.checked)?.card;
    if (card)
      strip.scrollLeft = Math.max(
        Math.min(strip.scrollLeft, card.offsetLeft - 20),
        card.offsetLeft + card.offsetWidth + 20 - strip.clientWidth,
      );
  };
  state.addView(state.whenChanged(() => [effects], list));
  state.addView(() => cards.forEach(({ refresh }) => refresh()));
  state.addView(state.whenChanged(() => [effects, currentEffect()], mark));
}

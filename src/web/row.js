/** One field on the page: its label, inputs, buttons for keys and reset, and what is said of it. */
import { iconButton, make, write } from "./dom.js";
import { edit, isChanged, resetField, toggleKey } from "./edits.js";
import { choicesOf, currentModel } from "./model.js";
import { problemWith } from "./problems.js";
import { valueOf, whyUnused } from "./request.js";
import { sliderScale } from "./scale.js";
import { labelOf, mistakeIn, schemaOf, takesKeys } from "./schema.js";
import * as sequence from "./sequence.js";
import * as state from "./state.js";
import { play } from "./transport.js";
import { widgetFor } from "./widgets.js";

/**
 * What the first key of a field holds when the field has no value.
 * @param {string} name
 */
function neutralValue(name) {
  const schema = schemaOf(name) ?? {};
  if (schema.format === "color") return "#bbbbbb";
  return schema.type === "array" ? "0,0,0" : sliderScale(name, schema).min;
}

/** @param {string} name A box that every frame rewrites could not be typed in. */
function pauseIfAnimated(name) {
  if (sequence.isPlaying() && sequence.keysOf(name).length > 1) state.change(sequence.pausedAt());
}

/** @param {string} name */
function makeKeyButton(name) {
  const title = `Key for ${labelOf(name)} at this frame`;
  const button = iconButton("key", title, () => toggleKey(name, neutralValue(name)));
  function refresh() {
    const keys = sequence.isSequence() ? sequence.keysOf(name) : [];
    const isOwn = keys.length > 0 && name in sequence.ownTracks();
    const isHere = isOwn && !sequence.isPlaying() && keys.some(sequence.isAtCurrentFrame);
    button.classList.toggle("showcase", keys.length > 0 && !isOwn);
    button.classList.toggle("own", isOwn);
    button.classList.toggle("here", isHere);
    button.setAttribute("aria-pressed", String(isHere));
  }
  button.hidden = !takesKeys(name) || !!choicesOf(name);
  return { button, refresh };
}

/**
 * @param {string} name
 * @returns {{element: HTMLElement, refresh: () => void}} `refresh` shows the value in use.
 */
export function makeRow(name) {
  const [schema, label] = [schemaOf(name) ?? {}, labelOf(name)];

  /** Why what was typed is not in use. It stays in its box until it is mended or replaced. */
  let mistake = "";
  const widget = widgetFor(name, schema, (text, isGesture) => {
    mistake = text && mistakeIn(schema, text);
    if (mistake) state.refresh();
    else if (name === "clip" && text) play({ clip: text });
    else edit({ [name]: text || undefined }, isGesture);
    if (!mistake) widget.show(shownValue());
  });
  for (const input of widget.inputs) {
    input.setAttribute("aria-label", `${label} ${input.getAttribute("name") ?? ""}`.trim());
    input.setAttribute("aria-describedby", `${name}-error ${name}-note ${name}-hint`);
  }
  for (const box of widget.inputs.filter((input) => input.matches("[type=text]")))
    box.addEventListener("focus", () => pauseIfAnimated(name));
  const [first] = widget.inputs;
  first.id = `${name}-input`;

  const key = makeKeyButton(name);
  const undo = iconButton("close undo", `Reset ${label}`, () => {
    if (!mistake) resetField(name);
    showValue();
    state.refresh();
    first.focus();
  });
  const error = make("p", { className: "error", id: `${name}-error` });
  const note = make("p", { className: "note", id: `${name}-note` });
  error.setAttribute("aria-live", "polite");
  const element = make(
    "div",
    { className: "field" },
    make("label", { htmlFor: first.id, title: `${name}: ${schema.description}` }, label),
    make("div", { className: "widget" }, ...widget.inputs),
    key.button,
    undo,
    error,
    note,
    make("p", { className: "hint", id: `${name}-hint` }, schema.description ?? ""),
  );
  element.dataset.field = name;

  const isMenu = choicesOf(name) !== undefined;
  const shownValue = () => (isMenu ? (state.get(name) ?? "") : valueOf(name));
  function showValue() {
    mistake = "";
    widget.show(shownValue());
    element.hidden = choicesOf(name)?.length === 1 && state.get(name) === undefined;
  }
  const followValue = state.whenChanged(() => [shownValue()], showValue);
  // A menu's choices and a slider's range also depend on these.
  const followScene = state.whenChanged(
    () => [currentModel()?.hash, state.get("clip"), sequence.frameCount()],
    () => mistake || showValue(),
  );

  function refresh() {
    const given = state.get(name);
    followValue();
    followScene();
    key.refresh();
    write(error, mistake || (given && mistakeIn(schema, given)) || problemWith(name));
    write(note, whyUnused(name));
    element.classList.toggle("set", isChanged(name) || !!mistake);
    element.classList.toggle("unused", !!note.textContent);
    for (const input of widget.inputs)
      input.setAttribute("aria-invalid", String(!!error.textContent));
  }
  return { element, refresh };
}

/** One field on the page: its label, inputs, reset button, description and room for an error. */
import { caption, make } from "./dom.js";
import { fallback, schemaOf } from "./schema.js";
import * as state from "./state.js";
import { widgetFor } from "./widgets.js";

const LABELS = new Map([
  ["mesh", "Model"],
  ["camera.fov", "Field of view"],
  ["light.rotation", "Light angle"],
  ["sequence.fps", "Frame rate"],
  ["up", "Up axis"],
]);

/** Clears the fields that describe one model, and would be wrong for the next. */
export const CLEAR_MODEL_FIELDS = {
  version: undefined,
  up: undefined,
  "camera.eye": undefined,
  "camera.target": undefined,
};

/**
 * @param {string} name
 * @returns {{element: HTMLElement, refresh: () => void}} `refresh` shows the state's value.
 */
export function makeRow(name) {
  const schema = schemaOf(name) ?? {};
  const label = LABELS.get(name) ?? caption(name);
  const others = name === "mesh" ? CLEAR_MODEL_FIELDS : {};
  const widget = widgetFor(name, schema, (text, isGesture) =>
    state.change({ ...others, [name]: text || undefined }, isGesture),
  );
  for (const input of widget.inputs) {
    input.setAttribute("aria-label", `${label} ${input.getAttribute("name") ?? ""}`.trim());
    input.setAttribute("aria-describedby", `${name}-error ${name}-hint`);
  }
  const [first] = widget.inputs;
  first.id = `${name}-input`;

  const undo = make("button", { className: "undo", title: `Reset ${label}` }, "×");
  undo.setAttribute("aria-label", undo.title);
  undo.addEventListener("click", () => {
    state.change({ [name]: undefined });
    first.focus();
  });
  const error = make("p", { className: "error", id: `${name}-error` });
  error.setAttribute("aria-live", "polite");

  const element = make(
    "div",
    { className: "field" },
    make("label", { htmlFor: first.id, title: `${name}: ${schema.description}` }, label),
    make("div", { className: "widget" }, ...widget.inputs),
    undo,
    error,
    make("p", { className: "hint", id: `${name}-hint` }, schema.description ?? ""),
  );
  element.dataset.field = name;
  return {
    element,
    refresh() {
      element.classList.toggle("set", state.get(name) !== undefined);
      widget.show(state.get(name) ?? fallback(name));
    },
  };
}

/** Reports a failure in a notice, and beside the control at fault. It never moves the page. */
import { asProblem } from "./daemon.js";
import { resetField } from "./edits.js";
import { dismiss, notify } from "./notices.js";
import { labelOf, schemaOf } from "./schema.js";
import * as state from "./state.js";

/** @type {Map<unknown, {field: string, message: string, value?: string}>} By topic. */
const blamed = new Map();

/**
 * The daemon's detail as a sentence, with dotted fields under the labels that they have here.
 * @param {string} detail
 */
function inPageWords(detail) {
  const [first, ...output] = detail.split("\n");
  const text = first.replace(/\b[a-z]+\.\w+/g, (name) => (schemaOf(name) ? labelOf(name) : name));
  const sentence = text.replace(/^[a-z](?=[a-z]* )/, (letter) => letter.toUpperCase());
  return [/[.?:]$/.test(sentence) ? sentence : `${sentence}.`, ...output].join("\n");
}

/** @param {Element} row */
function reveal(row) {
  row.closest("details")?.setAttribute("open", "");
  row.querySelector("input")?.focus();
  row.scrollIntoView({ block: "center" });
}

/**
 * @param {unknown} topic
 * @param {string} title What could not be done.
 * @param {unknown} error Whatever a call threw.
 * @param {import("./notices.js").Actions} remedies Offered when no field is at fault.
 */
export function report(topic, title, error, remedies = {}) {
  const { field, message: detail } = asProblem(error);
  const [message, value] = [inPageWords(detail), state.get(field)];
  const row = document.querySelector(`[data-field="${CSS.escape(field)}"]`);
  /** @type {import("./notices.js").Actions} */
  const actions = {};
  if (row) actions[`Show ${labelOf(field)}`] = () => reveal(row);
  if (value !== undefined && !/^(mesh|effect)$/.test(field))
    actions[row ? "Reset it" : "Remove it"] = () => resetField(field);
  const isOfField = Object.keys(actions).length > 0;
  notify(topic, "problem", title, message, isOfField ? actions : remedies);
  if (isOfField) blamed.set(topic, { field, message, value });
  else blamed.delete(topic);
  state.refresh();
}

/** @param {unknown} topic */
export function resolve(topic) {
  dismiss(topic);
  if (blamed.delete(topic)) state.refresh();
}

/** @param {string} name What the daemon last said against this field's value. */
export function problemWith(name) {
  return [...blamed.values()].find(({ field }) => field === name)?.message ?? "";
}

state.watch(() => {
  for (const [topic, { field, value }] of blamed) if (state.get(field) !== value) resolve(topic);
});

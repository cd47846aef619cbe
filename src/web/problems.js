/** Shows one failure at a time: beside the control at fault, or else over the stage. */
import { Problem } from "./daemon.js";
import { find, make } from "./dom.js";
import * as state from "./state.js";

const banner = find("#problem", HTMLElement);

export function clearProblem() {
  for (const note of document.querySelectorAll(".field .error, #problem")) note.textContent = "";
  for (const input of document.querySelectorAll("[aria-invalid]"))
    input.removeAttribute("aria-invalid");
}

/**
 * @param {Element} row
 * @param {string} message
 */
function showBeside(row, message) {
  for (const note of row.querySelectorAll(".error")) note.textContent = message;
  for (const input of row.querySelectorAll("input, select"))
    input.setAttribute("aria-invalid", "true");
  row.closest("details")?.setAttribute("open", "");
  row.scrollIntoView({ block: "nearest" });
}

/**
 * A field without a control can only have come from the address.
 * @param {string} field
 * @param {string} message
 */
function showOverStage(field, message) {
  const onclick = () => state.change({ [field]: undefined });
  banner.append(message);
  if (state.get(field) !== undefined) banner.append(make("button", { onclick }, "Remove it"));
}

/** @param {unknown} error Whatever a call threw. A cancelled one is no failure. */
export function showProblem(error) {
  if (error instanceof DOMException && error.name === "AbortError") return;
  const { field, message } =
    error instanceof Problem ? error : new Problem(`The request did not finish (${error}).`);
  const row = document.querySelector(`[data-field="${CSS.escape(field)}"]`);
  clearProblem();
  if (row) showBeside(row, message);
  else showOverStage(field, message);
}

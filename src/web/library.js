/** The dialog that lists the daemon's models, newest first, to choose or remove one. */
import { asProblem, call, callForJson, meshPath, problemOf } from "./daemon.js";
import { counted, find, iconButton, make } from "./dom.js";
import { forgetModel, modelLabel, primitiveCounts, rememberModel } from "./model.js";
import * as state from "./state.js";
import { chooseModel } from "./switching.js";
import { thumbnail } from "./thumbnails.js";

/** @typedef {import("./model.js").Description & {error?: {detail: string}}} Listed */

const DEMOS = ["demo:knot", "demo:torus", "demo:sphere", "demo:cube"];
const PAGE_SIZE = "48";
const SIDE = 256;

const dialog = find("#library", HTMLDialogElement);
const grid = find("#models", HTMLElement);
const more = find("#more-models", HTMLButtonElement);
const status = find("#library-status", HTMLElement);

let choose = chooseModel;
let chosen = "";
let listing = new AbortController();
let next = "";

/**
 * @param {string} name
 * @param {HTMLElement} picture
 * @param {...HTMLElement} details
 */
function makeChoice(name, picture, ...details) {
  const onclick = () => {
    dialog.close();
    choose(name);
  };
  const label = make("strong", { title: modelLabel(name) }, modelLabel(name));
  const button = make(
    "button",
    { className: "pick", value: name, onclick },
    picture,
    label,
    ...details,
  );
  button.setAttribute("aria-current", String(name === chosen));
  return button;
}

/**
 * @param {string} name
 * @param {HTMLElement} card
 */
async function remove(name, card) {
  await call(meshPath(name), { method: "DELETE" }).catch((error) => {
    if (error.code !== "mesh_not_found") throw error;
  });
  card.remove();
  forgetModel(name);
  find("#close-library", HTMLElement).focus();
  if (name === state.get("mesh")) chooseModel(grid.querySelector("button")?.value ?? DEMOS[0]);
  chosen = chosen === name ? (state.get("mesh") ?? "") : chosen;
  for (const button of dialog.querySelectorAll("button"))
    if (button.value) button.setAttribute("aria-current", String(button.value === chosen));
}

/**
 * Removing cannot be undone, so the card asks first.
 * @param {string} name
 * @param {HTMLElement} card
 */
function askToRemove(name, card) {
  const question = make("p", {}, "Remove it for good?");
  const keep = make("button", {}, "Keep");
  const confirm = make("button", { className: "danger" }, "Remove");
  const form = make("div", { className: "confirm" }, question, confirm, keep);
  keep.addEventListener("click", () => form.remove());
  confirm.addEventListener("click", () =>
    remove(name, card).catch((error) => {
      question.className = "error";
      question.textContent = asProblem(error).message;
    }),
  );
  card.append(form);
  keep.focus();
}

/** @param {Listed} model */
function describe(model) {
  if (model.error) {
    const { message } = problemOf(model.error);
    return [make("span", { className: "error", title: message }, message)];
  }
  const parts = model.parts.length > 1 ? [counted(model.parts.length, "part")] : [];
  const date = new Date(model.created).toLocaleString(undefined, {
    dateStyle: "medium",
    timeStyle: "short",
  });
  return [
    make("time", { dateTime: model.created }, date),
    make("span", {}, [...primitiveCounts(model).slice(0, 1), ...parts].join(" · ")),
  ];
}

/** @param {Listed} model */
function makeCard(model) {
  const { name, hash, error } = model;
  if (!error) rememberModel(model);
  const picture = thumbnail(error ? { mesh: name } : { mesh: name, version: hash }, SIDE);
  const card = make("li", {}, makeChoice(name, picture, ...describe(model)));
  card.append(iconButton("close", `Remove ${modelLabel(name)}`, () => askToRemove(name, card)));
  Object.assign(card.dataset, { label: modelLabel(name), tag: hash?.slice(0, 4) ?? "" });
  return card;
}

/** Models of one name also show the start of their hash, since all else may look alike. */
function tagNamesakes() {
  /** @type {Map<string | undefined, HTMLElement>} */
  const firsts = new Map();
  for (const card of grid.querySelectorAll("li")) {
    const first = firsts.get(card.dataset.label);
    if (first) for (const namesake of [first, card]) namesake.classList.add("namesake");
    else firsts.set(card.dataset.label, card);
  }
}

async function loadPage() {
  const { signal } = listing;
  const page = state.query({ order: "newest", limit: PAGE_SIZE, ...(next ? { after: next } : {}) });
  more.hidden = true;
  status.textContent = "Loading…";
  try {
    const reply = await callForJson(`v1/meshes?${page}`, { signal });
    grid.append(...reply.meshes.map(makeCard));
    tagNamesakes();
    next = reply.next;
    more.hidden = !next;
    status.textContent = "";
  } catch (error) {
    if (signal.aborted) return;
    more.hidden = false;
    status.textContent = asProblem(error).message;
  }
}

/**
 * @param {string} current The name to mark.
 * @param {(name: string) => void} onChoice
 */
export function pickModel(current, onChoice) {
  [chosen, choose, next] = [current, onChoice, ""];
  listing.abort();
  listing = new AbortController();
  grid.replaceChildren();
  const demos = DEMOS.map((mesh) => makeChoice(mesh, thumbnail({ mesh }, 64)));
  find("#demos", HTMLElement).replaceChildren(...demos);
  dialog.classList.toggle("picking", onChoice !== chooseModel);
  dialog.showModal();
  loadPage();
}

export function openLibrary() {
  pickModel(state.get("mesh") ?? "", chooseModel);
}

export function closeLibrary() {
  dialog.close();
}

export function startLibrary() {
  more.addEventListener("click", loadPage);
  find("#close-library", HTMLElement).addEventListener("click", closeLibrary);
  dialog.addEventListener("click", (event) => event.target === dialog && closeLibrary());
  new IntersectionObserver((entries) => {
    if (entries.at(-1)?.isIntersecting && !more.hidden && !status.textContent) loadPage();
  }).observe(more);
}

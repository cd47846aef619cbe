/**
 * Messages that stay until they are closed or no longer true. Each has a topic, so that one thing's
 * message never removes another's.
 *
 * @typedef {Record<string, () => void>} Actions Buttons, by their labels.
 */
import { find, iconButton, make, write } from "./dom.js";

/** @type {Map<unknown, HTMLElement>} */
const notices = new Map();

/** @param {unknown} topic */
export function dismiss(topic) {
  notices.get(topic)?.remove();
  notices.delete(topic);
}

/**
 * @param {unknown} topic
 * @param {HTMLElement} notice
 */
function show(topic, notice) {
  if (notices.get(topic)?.textContent === notice.textContent) return;
  dismiss(topic);
  notices.set(topic, notice);
  find("#notices", HTMLElement).prepend(notice);
}

/**
 * @param {unknown} topic
 * @param {"problem" | "advice"} kind
 * @param {string} title
 * @param {string} text Any lines after the first are a program's output, such as a compiler's.
 * @param {Actions} actions
 */
export function notify(topic, kind, title, text, actions = {}) {
  const [first, ...output] = text.trim().split("\n");
  const buttons = Object.entries(actions).map(([label, onclick]) =>
    make("button", { onclick }, label),
  );
  const notice = make(
    "div",
    { className: `notice ${kind}` },
    make("strong", {}, title),
    iconButton("close", "Close", () => dismiss(topic)),
    make("p", {}, first),
    make("pre", { hidden: output.length === 0 }, output.join("\n")),
    make("div", { className: "actions", hidden: buttons.length === 0 }, ...buttons),
  );
  notice.setAttribute("role", kind === "problem" ? "alert" : "status");
  show(topic, notice);
}

/**
 * Shows work under way, with a button that cancels it. The caller dismisses `topic` afterward.
 * @param {AbortController} topic
 * @param {string} title
 * @returns {(status: string, share?: number) => void} Updates it. Leave out an unknown share.
 */
export function notifyOfWork(topic, title) {
  const [bar, note] = [make("progress"), make("span")];
  const cancel = make("button", { onclick: () => topic.abort() }, "Cancel");
  const row = make("div", { className: "actions" }, bar, note, cancel);
  bar.setAttribute("aria-label", title);
  dismiss(topic);
  show(topic, make("div", { className: "notice work" }, make("strong", {}, title), row));
  return (status, share) => {
    write(note, status);
    if (share === undefined) bar.removeAttribute("value");
    else bar.value = share;
  };
}

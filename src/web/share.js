/** The dialog that shows the request as curl, JSON or a URL, and copies it. */
import { find } from "./dom.js";
import { asCurl, asJson, asUrl } from "./snippets.js";
import { token } from "./token.js";

/** @type {Record<string, {write: () => string, tokenNote: string}>} */
const SNIPPETS = {
  curl: { write: asCurl, tokenNote: "Set FACETD_TOKEN in your shell first." },
  json: { write: asJson, tokenNote: "" },
  url: { write: asUrl, tokenNote: "For use without the token, sign it with facetd sign." },
};

const snippet = find("#snippet", HTMLTextAreaElement);
const note = find("#share-note", HTMLElement);

function show() {
  const { write, tokenNote } = SNIPPETS[find("#spellings :checked", HTMLInputElement).value];
  snippet.value = write();
  note.textContent = token() ? tokenNote : "";
}

/** Unlike navigator.clipboard, this also works over plain HTTP from another machine. */
function copy() {
  snippet.select();
  note.textContent = document.execCommand("copy") ? "Copied." : "Copy the selected text.";
}

export function startShare() {
  find("#spellings", HTMLElement).addEventListener("change", show);
  find("#copy", HTMLElement).addEventListener("click", copy);
  find("#share", HTMLElement).addEventListener("click", () => {
    show();
    find("#share-dialog", HTMLDialogElement).showModal();
  });
}

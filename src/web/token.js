/** Asks for the token, and keeps it for the life of the tab. */
import { find } from "./dom.js";

const KEY = "facetd-token";
const dialog = find("#token-dialog", HTMLDialogElement);
const box = find("#token", HTMLInputElement);

export function token() {
  return sessionStorage.getItem(KEY);
}

/**
 * Resolves once there is another token to try. Requests refused together share one dialog.
 * @param {string | null} refused
 */
export async function replaceToken(refused) {
  if (token() !== refused) return;
  find("#token-error", HTMLElement).textContent = refused ? "That token is wrong." : "";
  if (!dialog.open) dialog.showModal();
  await new Promise((resolve) => dialog.addEventListener("close", resolve, { once: true }));
}

dialog.addEventListener("submit", () => {
  sessionStorage.setItem(KEY, box.value.trim());
  box.value = "";
});

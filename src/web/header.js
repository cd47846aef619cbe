/** Shows the current model's name, picture, counts and warnings. */
import { counted, find, make } from "./dom.js";
import { openLibrary } from "./library.js";
import { currentModel, modelLabel, primitiveCounts } from "./model.js";
import * as state from "./state.js";
import { thumbnail } from "./thumbnails.js";

const button = find("#model", HTMLElement);
const warnings = find("#warnings", HTMLDetailsElement);

function showModel() {
  const [mesh, model] = [state.get("mesh") ?? "", currentModel()];
  const items = model?.warnings.map((text) => make("li", {}, text)) ?? [];
  const label = make("span", {}, modelLabel(mesh));
  button.replaceChildren(...(model ? [thumbnail({ mesh }, 64)] : []), label);
  document.title = `${label.textContent} · facetd`;
  find("#facts", HTMLElement).textContent = model ? primitiveCounts(model).join(" · ") : "";
  find("#warnings summary", HTMLElement).textContent = counted(items.length, "warning");
  find("#warnings ul", HTMLElement).replaceChildren(...items);
  warnings.hidden = items.length === 0;
}

export function startHeader() {
  button.addEventListener("click", openLibrary);
  addEventListener("click", (event) => {
    if (!event.composedPath().includes(warnings)) warnings.open = false;
  });
  state.addView(state.whenChanged(() => [state.get("mesh"), currentModel()?.hash], showModel));
}

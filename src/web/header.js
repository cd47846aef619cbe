/** Shows the current model's name, picture, counts and warnings. */
import { counted, find, make, write } from "./dom.js";
import { openLibrary } from "./library.js";
import { currentModel, currentPart, modelLabel, primitiveCounts } from "./model.js";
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
  find("#warnings summary", HTMLElement).textContent = counted(items.length, "warning");
  find("#warnings ul", HTMLElement).replaceChildren(...items);
  warnings.hidden = items.length === 0;
}

/** A description counts the whole model, or the first plate of a slicer project. */
function facts() {
  const [model, part] = [currentModel(), currentPart()];
  if (part?.triangles) return `${counted(part.triangles, "triangle")} in this part`;
  const counts = model ? primitiveCounts(model).join(" · ") : "";
  return counts && model && model.plates > 1 ? `${counts} on plate 1` : counts;
}

export function startHeader() {
  button.addEventListener("click", openLibrary);
  addEventListener("click", (event) => {
    if (!event.composedPath().includes(warnings)) warnings.open = false;
  });
  state.addView(state.whenChanged(() => [state.get("mesh"), currentModel()?.hash], showModel));
  state.addView(() => write(find("#facts", HTMLElement), facts()));
}

/** Starts the playground. Its modules share their state through state.js. */
import { startDescription } from "./description.js";
import { startDownload } from "./download.js";
import { startGallery } from "./gallery.js";
import { loadLibrary } from "./library.js";
import { startOrbit } from "./orbit.js";
import { refreshPanel, startPanel } from "./panel.js";
import { startPreview } from "./preview.js";
import { showProblem } from "./problems.js";
import { loadSchemas } from "./schema.js";
import { startShare } from "./share.js";
import { startTransport } from "./transport.js";
import { startUpload } from "./upload.js";

async function start() {
  await loadSchemas();
  startPanel();
  startTransport();
  startPreview();
  startGallery();
  startDescription();
  startOrbit();
  startUpload();
  startDownload();
  startShare();
  await loadLibrary();
  refreshPanel();
}

start().catch(showProblem);

/** Starts the playground. Its parts meet in state.js. */
import { startDownload } from "./download.js";
import { startFacts } from "./facts.js";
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
  startFacts();
  startOrbit();
  startUpload();
  startDownload();
  startShare();
  await loadLibrary();
  refreshPanel();
}

start().catch(showProblem);

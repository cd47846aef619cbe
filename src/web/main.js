/** Starts the playground. Its modules share their state through state.js. */
import { startDownload } from "./download.js";
import { startGallery } from "./gallery.js";
import { startHeader } from "./header.js";
import { startLanes } from "./lanes.js";
import { startLibrary } from "./library.js";
import { startLive } from "./live.js";
import { startOrbit } from "./orbit.js";
import { startPanel } from "./panel.js";
import { startPreview } from "./preview.js";
import { report } from "./problems.js";
import { placeRegion, startRegion } from "./region.js";
import { loadSchemas } from "./schema.js";
import { startShape } from "./shape.js";
import { startShare } from "./share.js";
import { startSwitching } from "./switching.js";
import { startTransport } from "./transport.js";
import { startUpload } from "./upload.js";

async function start() {
  await loadSchemas();
  startSwitching();
  startTransport();
  startLanes();
  startPanel();
  startShape();
  startPreview();
  startHeader();
  startGallery();
  startLibrary();
  startLive();
  startRegion();
  startOrbit(placeRegion);
  startUpload();
  startDownload();
  startShare();
}

start().catch((error) =>
  report(start, "The playground cannot start", error, { "Try again": () => location.reload() }),
);

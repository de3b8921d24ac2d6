// Shows the view that the address names.

import { setUpAdding } from "./adding.js";
import { byId, element, emptyState, fill, notice } from "./dom.js";
import { refreshLibrary, videoNamed } from "./library.js";
import { showMode } from "./panel.js";
import { currentRoute, onNavigate } from "./routes.js";
import { setUpSql } from "./sql.js";
import { stopWatching, watch } from "./watch.js";

async function refresh() {
  try {
    await refreshLibrary();
    if (document.body.dataset.view !== "missing") fill(byId("stage-status"));
    return true;
  } catch (error) {
    fill(byId("stage-status"), notice("error", error.message));
    for (const placeholder of byId("tiles").querySelectorAll(".skeleton")) placeholder.remove();
    return false;
  }
}

async function show() {
  const address = location.hash;
  const { view, videoId, timeS } = currentRoute();
  if (view === "video" && !videoNamed(videoId)) {
    const listed = await refresh();
    if (!listed || address !== location.hash) return;
  }
  const video = videoNamed(videoId);
  const missing = view === "video" && !video;
  document.body.dataset.view = missing ? "missing" : view;
  document.title = `${videoId ?? (view === "sql" ? "SQL" : "Library")} · emdb`;
  byId("to-library").ariaCurrent = String(view !== "sql");
  byId("to-sql").ariaCurrent = String(view === "sql");
  fill(byId("stage-status"), missing && noSuchVideo(videoId));
  showMode();
  if (video) watch(video, timeS);
  else stopWatching();
  if (!videoId) refresh();
  scrollTo({ top: 0 });
  // A link that has just been hidden would leave the keyboard nowhere.
  if (!document.activeElement.checkVisibility()) byId(`${view}-title`).focus();
}

function noSuchVideo(videoId) {
  const state = emptyState("No such video", `The library holds nothing named “${videoId}”.`);
  state.append(element("button", { onclick: () => (location.hash = "#/") }, "Back to the library"));
  return state;
}

setUpSql();
setUpAdding(refresh);
onNavigate(show);
addEventListener("focus", refresh); // the command line may have added a video meanwhile
show();

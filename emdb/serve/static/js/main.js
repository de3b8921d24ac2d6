// Shows the view that the address names.

import { button, byId, emptyState, fill, notice } from "./base/dom.js";
import { announce, on } from "./base/events.js";
import { currentRoute, onNavigate } from "./base/routes.js";
import "./extract.js";
import "./library/adding.js";
import { poll } from "./library/jobs.js";
import "./library/tiles.js";
import { nameOf, refreshLibrary, videoNamed } from "./library/videos.js";
import { logInFromLink } from "./login.js";
import "./panel/ask.js";
import "./panel/search.js";
import "./sql.js";
import { stopWatching, watch } from "./video/watch.js";

const TITLES = { library: "Library", extract: "Extract", sql: "SQL" };

let place; // the view and video that are shown; none until the library has been listed

async function refresh() {
  try {
    await refreshLibrary();
    if (!place) show();
  } catch (error) {
    if (!place) fill(byId("stage-status"), notice("error", error.message));
    if (!place) fill(byId("tiles"));
  }
}

function show(link, { seeks = true } = {}) {
  const { view: wanted, videoId, timeS, jobId } = currentRoute();
  const video = videoNamed(videoId);
  const view = wanted === "video" && !video ? "missing" : wanted;
  const before = place;
  place = { view, videoId, jobId };
  document.body.dataset.view = view;
  const section = view in TITLES ? view : "library";
  document.title = `${video ? nameOf(video) : TITLES[section]} · emdb`;
  for (const name in TITLES) byId(`to-${name}`).ariaCurrent = String(name === section);
  fill(byId("stage-status"), view === "missing" && noSuchVideo(videoId));
  if (video) watch(video, seeks || before.view !== view ? timeS : undefined);
  else stopWatching();
  if (before?.view === view && before.videoId === videoId && before.jobId === jobId) return;

  announce("view", { view, video, isFirst: !before, pane: link?.closest(".pane")?.id });
  if (before && !video) refresh();
  scrollTo({ top: 0 });
  // Move the focus if the element that had it was just hidden.
  if (!document.activeElement.checkVisibility()) byId(`${view}-title`)?.focus();
}

function noSuchVideo(videoId) {
  const back = button("", "Back to the library", () => (location.hash = "#/"));
  return emptyState("No such video", `The library holds nothing named “${videoId}”.`, back);
}

await logInFromLink();
onNavigate((link) => place && show(link));
on("library", () => place && show(undefined, { seeks: false }));
on("library-changed", refresh);
on("reconnected", refresh);
addEventListener("focus", refresh); // the command line may have added a video meanwhile
await refresh();
poll();

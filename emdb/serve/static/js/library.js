// The list of videos, and its tiles.

import { frameUrl, get } from "./api.js";
import { byId, element, emptyState, fill, notice, text } from "./dom.js";
import { counted, formatTime } from "./format.js";
import { momentHash } from "./routes.js";

const FILTER_FROM_VIDEOS = 9;
const COVER_AT = 0.25; // of the length: past titles and fades from black

let videos = null;

export const videoNamed = (videoId) => videos?.find((video) => video.video_id === videoId);

export async function refreshLibrary() {
  const listed = await get("/api/videos");
  if (JSON.stringify(listed) === JSON.stringify(videos)) return;
  videos = listed;
  const totalS = videos.reduce((sum, video) => sum + video.duration_s, 0);
  fill(byId("library-size"), videos.length && `${counted(videos.length, "video")} · ${formatTime(totalS)}`);
  document.body.classList.toggle("no-videos", !videos.length);
  byId("library-empty").hidden = videos.length > 0;
  byId("filter").hidden = videos.length < FILTER_FROM_VIDEOS && !byId("filter").value;
  drawTiles();
}

export const coverTimeS = (video) => video.duration_s * COVER_AT;

export const describe = (video) => `${video.width}×${video.height}${video.has_audio ? "" : " · no sound"}`;

export function noticesOf(video) {
  const partial = "Partly read. If it is not being added now, add it again to go on.";
  return [video.status === "partial" && partial, video.warning]
    .filter(Boolean)
    .map((message) => notice("warning", message));
}

export function thumbnail(videoId, timeS, ...overlay) {
  const onerror = (event) => event.target.remove();
  const image = element("img", { loading: "lazy", src: frameUrl(videoId, timeS), alt: "", onerror });
  return element("figure", { className: "thumbnail" }, image, overlay);
}

function drawTiles() {
  const wanted = byId("filter").value.trim().toLowerCase();
  const shown = videos.filter((video) => `${video.video_id} ${video.path}`.toLowerCase().includes(wanted));
  const noMatch = wanted && !shown.length && element("li", {}, emptyState("No such name", "Try fewer letters."));
  fill(byId("tiles"), shown.map(tile), noMatch).ariaBusy = "false";
}

function tile(video) {
  const link = element(
    "a",
    { className: "tile", href: momentHash(video.video_id), title: video.path },
    thumbnail(video.video_id, coverTimeS(video), text("time", formatTime(video.duration_s))),
    element("b", {}, video.video_id),
    text("muted", `${video.status === "ready" ? "Ready" : "Partial"} · ${describe(video)}`),
    noticesOf(video),
  );
  return element("li", {}, link);
}

byId("filter").addEventListener("input", drawTiles);

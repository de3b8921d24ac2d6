// The library's tiles: finding, sorting and choosing among them.

import { arrange, button, byId, element, fill, quietButton, redraw, reporting, text } from "../base/dom.js";
import { on } from "../base/events.js";
import { counted, folded, formatDay, formatTime } from "../base/format.js";
import { inBrowser } from "../base/storage.js";
import { momentHash } from "../base/routes.js";
import { editTags, removeVideos, startJob } from "./editing.js";
import { passesFilters, setFilters } from "./filters.js";
import { isBeingRead } from "./jobs.js";
import { byName, coverTimeS, library, nameOf, thumbnail } from "./videos.js";

const dateOf = (video) => Date.parse(video.recorded_at ?? video.modified_at);
const stemOf = (video) => nameOf(video).replace(/\.\w+$/, "");
const ORDERS = {
  name: () => 0,
  newest: (a, b) => dateOf(b) - dateOf(a),
  oldest: (a, b) => dateOf(a) - dateOf(b),
  longest: (a, b) => b.duration_s - a.duration_s,
};

const grid = byId("tiles");
const items = new Map(); // by video id
const selected = new Set();
let shown = [];

const wordsOf = (name) =>
  folded(name)
    .split(/[^\p{L}\p{M}\p{N}]+/u)
    .filter(Boolean);

function matcher() {
  const typed = byId("filter").value.trim();
  const wanted = wordsOf(typed);
  return (video) => {
    const names = [nameOf(video), ...video.tags];
    if (!wanted.length) return names.some((name) => name.includes(typed));
    const own = names.map((name) => wordsOf(name).join("")).join(" ");
    return wanted.every((word) => own.includes(word));
  };
}

/** With `keepsOrder`, tiles keep their places and new ones go last. */
function drawTiles({ keepsOrder = false } = {}) {
  if (!library.database) return;
  const places = new Map(keepsOrder ? shown.map((video, place) => [video.video_id, place]) : []);
  const placeOf = (video) => places.get(video.video_id) ?? places.size;
  const order = ORDERS[byId("sort").value];
  shown = library.videos.filter(passesFilters).filter(matcher());
  shown.sort((a, b) => placeOf(a) - placeOf(b) || order(a, b) || byName(stemOf(a), stemOf(b)));

  const shownIds = new Set(shown.map((video) => video.video_id));
  for (const kept of [items, selected])
    for (const videoId of kept.keys()) if (!shownIds.has(videoId)) kept.delete(videoId);
  arrange(grid, shown.map(item));
  grid.ariaBusy = "false";

  const total = library.videos.length;
  const lengthS = shown.reduce((sum, video) => sum + video.duration_s, 0);
  const part = shown.length < total ? `${shown.length} of ` : "";
  fill(byId("library-size"), total && `${part}${counted(total, "video")} · ${formatTime(lengthS)}`);
  document.body.classList.toggle("no-videos", !total);
  byId("no-match").hidden = !total || shown.length > 0;
  drawSelection();
}

function item(video) {
  if (!items.has(video.video_id)) items.set(video.video_id, element("li"));
  const node = items.get(video.video_id);
  const unfinished = video.status === "live" ? "Live" : isBeingRead(video) ? "Reading" : "Partial";
  const state = video.status === "ready" ? null : unfinished;
  redraw(node, [video, state], () => tile(video, state));
  return node;
}

/** Every tile is as high as any other, whatever its state, so none moves when one changes. */
function tile(video, state) {
  const name = nameOf(video);
  const warnings = video.warnings.map(({ message }) => message).join("\n");
  const flag = state ?? (warnings ? "Warning" : null);
  const cover = thumbnail(
    video.video_id,
    coverTimeS(video),
    text("time", formatTime(video.duration_s)),
    flag && element("span", { className: "flag", title: warnings }, flag),
  );
  const date = video.recorded_at ? formatDay(video.recorded_at) : `Saved ${formatDay(video.modified_at)}`;
  const tags = video.tags.map((tag) => button("tag", tag, () => setFilters({ tag })));
  const onchange = ({ target }) => {
    selected[target.checked ? "add" : "delete"](video.video_id);
    drawSelection();
  };
  return [
    element(
      "a",
      { className: "tile", href: momentHash(video.video_id), title: video.path },
      cover,
      text("", name, "b"),
    ),
    element("div", { className: "tile-facts" }, text("muted", date), tags),
    element("input", { type: "checkbox", ariaLabel: `Select ${name}`, onchange }),
    element(
      "div",
      { className: "tile-actions" },
      quietButton("Tag", () => editTags([video])),
      quietButton(
        "Remove",
        reporting(() => removeVideos([video])),
      ),
    ),
    state === "Partial" &&
      button(
        "primary resume",
        "Resume",
        reporting(() => startJob(video, "ingest")),
      ),
  ];
}

function drawSelection() {
  for (const [videoId, node] of items) node.querySelector("input").checked = selected.has(videoId);
  byId("selection").hidden = !selected.size;
  fill(byId("selection-size"), `${selected.size} selected`);
}

function select(videos) {
  selected.clear();
  for (const video of videos) selected.add(video.video_id);
  drawSelection();
}

const isInUse = () => matchMedia("(hover: none)").matches || grid.matches(":hover, :has(:focus-visible)");
const selection = () => shown.filter((video) => selected.has(video.video_id));

byId("sort").value = inBrowser.read("sort", "name");
byId("sort").addEventListener("change", () => {
  inBrowser.write("sort", byId("sort").value);
  drawTiles();
});
byId("filter").addEventListener("input", () => drawTiles());
byId("select-all").addEventListener("click", () => select(shown));
byId("select-none").addEventListener("click", () => select([]));
byId("tag-selected").addEventListener("click", () => editTags(selection()));
byId("remove-selected").addEventListener(
  "click",
  reporting(() => removeVideos(selection())),
);
grid.addEventListener("mouseleave", () => drawTiles({ keepsOrder: isInUse() }));
for (const change of ["library", "jobs"]) on(change, () => drawTiles({ keepsOrder: isInUse() }));
for (const change of ["filters", "view", "removed"]) on(change, () => drawTiles());

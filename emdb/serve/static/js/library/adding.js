// Adding videos by path, by choosing files or by dropping them.

import { post, upload, videoUrl } from "../base/api.js";
import { button, byId, element, fill, notice, onSubmit, quietButton, row, text, toast } from "../base/dom.js";
import { announce, on } from "../base/events.js";
import { folded } from "../base/format.js";
import { currentRoute } from "../base/routes.js";
import { setFraction } from "./job-row.js";
import { poll, showJobs, showUpload } from "./jobs.js";
import { library, nameOf, videoNamed } from "./videos.js";

const SUBTITLES = /\.(srt|vtt|ass|ssa)$/i;

let sending = Promise.resolve(); // one at a time, which leaves the browser's few connections free for playback
let unsent = 0;

const uploadLimit = () => `${library.max_upload_bytes / 2 ** 30} GiB`;
const stemOf = (name) => folded(name).replace(/\.[^.]*$/, "");
const isPicture = (file) => file.type.startsWith("image/") && file.type !== "image/gif";

async function addPath({ path }) {
  const unquoted = path.trim().replace(/^(["'])(.*)\1$/, "$2"); // as file managers copy it
  try {
    await post("/api/ingest", { path: unquoted || path, must_exist: true });
  } catch (error) {
    return void fill(byId("path-error"), notice("error", error.message));
  }
  byId("add").close();
  byId("path-form").reset();
  await poll();
  showJobs();
}

function addFiles(files) {
  byId("add").close();
  const subtitles = files.filter((file) => SUBTITLES.test(file.name));
  const videos = files.filter((file) => !subtitles.includes(file));
  const pairs = pairUp(
    videos.map((file) => file.name),
    subtitles,
  );
  videos.forEach((file, place) => sendVideo(file, pairs[place]));
  for (const file of subtitles.filter((candidate) => !pairs.includes(candidate))) {
    if (videos.length)
      send(file.name, () => refuse("Not used. A video takes one subtitle file, named as the video is."));
    else sendSubtitles(file, subtitles.length === 1);
  }
  showJobs();
}

/** Each video's subtitles, preferring talk.srt, then talk.en.srt, then talk.de.srt. A lone pair always matches. */
function pairUp(names, subtitles) {
  if (names.length === 1 && subtitles.length === 1) return subtitles;
  const stems = names.map(stemOf);
  const ownerOf = (file) =>
    stems
      .filter((stem) => folded(file.name).startsWith(`${stem}.`))
      .sort()
      .at(-1);
  const rank = (file) => (stems.includes(stemOf(file.name)) ? 0 : /\.en[.g_-]/i.test(file.name) ? 1 : 2);
  return stems.map((stem) => subtitles.filter((file) => ownerOf(file) === stem).sort((a, b) => rank(a) - rank(b))[0]);
}

function sendVideo(file, subtitles) {
  const url = `/api/ingest/${encodeURIComponent(file.name)}${subtitles ? `?subtitle_bytes=${subtitles.size}` : ""}`;
  const body = subtitles ? new Blob([subtitles, file]) : file;
  send(subtitles ? `${file.name} with ${subtitles.name}` : file.name, (...follow) =>
    body.size > library.max_upload_bytes
      ? refuse(`It is over ${uploadLimit()}. Add it by its path instead.`)
      : upload(url, body, ...follow),
  );
}

/** Adds subtitles to the video with the same name, or else to the open video. */
function sendSubtitles(file, isAlone) {
  const alike = library.videos.filter((video) => folded(file.name).startsWith(`${stemOf(nameOf(video))}.`));
  const open = isAlone ? videoNamed(currentRoute().videoId) : undefined;
  const video = alike.length === 1 ? alike[0] : open;
  send(file.name, (...follow) =>
    video
      ? upload(videoUrl(video.video_id, "subtitles"), file, ...follow)
      : refuse("Subtitles go with a video. Choose both at once, or open the video and drop them on it."),
  );
}

function refuse(message) {
  throw new Error(message);
}

function send(name, start) {
  const control = new AbortController();
  const [status, bar] = [text("badge", "Waiting"), element("progress", { ariaLabel: name, hidden: true })];
  const head = row(text("", name, "b"), status);
  const dismiss = () => (control.abort(), showUpload(node, false));
  const node = element("article", { className: "job" }, head, bar, row(button("small", "Cancel", dismiss)));
  showUpload(node, true);
  unsent += 1;
  sending = sending.then(async () => {
    try {
      control.signal.throwIfAborted();
      fill(status, "Copying");
      bar.hidden = false;
      await start((fraction) => setFraction(bar, fraction), control.signal);
      await poll();
      dismiss();
    } catch (error) {
      if (control.signal.aborted) return;
      fill(status, "Failed").classList.add("error");
      fill(node, head, notice("error", error.message), row(quietButton("Dismiss", dismiss)));
      showUpload(node, true);
      if (!node.checkVisibility()) toast(`“${name}” was not added.`, quietButton("Show", showJobs));
    } finally {
      unsent -= 1;
    }
  });
}

for (const opener of document.querySelectorAll("[data-opens-add]")) {
  opener.addEventListener("click", () => byId("add").showModal());
}
onSubmit(byId("path-form"), addPath);
byId("path").addEventListener("input", () => fill(byId("path-error")));
byId("files").addEventListener("change", ({ target }) => {
  if (target.files.length) addFiles([...target.files]);
  target.value = "";
});
on("library", () => fill(byId("upload-limit"), `, up to ${uploadLimit()} each`));
addEventListener("beforeunload", (event) => unsent && event.preventDefault());

let draggingOwnImage = false; // browsers offer a dragged thumbnail as a file too
addEventListener("dragstart", () => (draggingOwnImage = true));
addEventListener("dragend", () => (draggingOwnImage = false));
for (const type of ["dragover", "dragleave", "drop"]) {
  addEventListener(type, (event) => {
    if (draggingOwnImage || !event.dataTransfer.types.includes("Files")) return;
    event.preventDefault();
    document.body.classList.toggle("dropping", type === "dragover");
    const files = [...event.dataTransfer.files];
    if (type !== "drop" || !files.length) return;
    if (files.length === 1 && isPicture(files[0]) && library.videos.length) announce("picture", files[0]);
    else addFiles(files);
  });
}

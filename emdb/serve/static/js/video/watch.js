// The view of one video: the player, and all that follows its playhead.

import { get, videoUrl } from "../base/api.js";
import { button, byId, fill, notice, onSubmit, redraw, reporting, text, toast } from "../base/dom.js";
import { on } from "../base/events.js";
import { formatDay, formatTime, typedSpan } from "../base/format.js";
import { editTags, removeVideos, startJob } from "../library/editing.js";
import { isBeingRead } from "../library/jobs.js";
import { describe, isSoundOnly, isStream, nameOf } from "../library/videos.js";
import { showEpisodeAt, showEpisodes } from "../panel/episodes.js";
import { showChapterAt, showOutline } from "./outline.js";
import { Player } from "./player.js";
import { copyLink, downloadClip } from "./sharing.js";
import { Timeline } from "./timeline.js";
import { showLineAt, showTranscript } from "./transcript.js";

const CLIP_S = 10;

const clipForm = byId("clip-form");
const player = new Player(showTime);
const timeline = new Timeline(player);
let video = null;
let marks = [];
let clipEdited = false;
let loading;

export function watch(wanted, timeS) {
  if (JSON.stringify(wanted) !== JSON.stringify(video)) open(wanted);
  if (timeS === undefined) return;
  player.seek(timeS);
  player.play();
}

export const stopWatching = () => player.pause();
export const playheadS = () => player.timeS;
export const currentFrame = () => player.frame();

/** Playback is not interrupted when the open video is only tagged or ingested further. */
function open(wanted) {
  const before = video;
  video = wanted;
  const isNew = video.content_hash !== before?.content_hash || video.video_id !== before.video_id;
  fill(byId("video-title"), nameOf(video)).title = video.path;
  const facts = [formatTime(video.duration_s), describe(video), video.recorded_at && formatDay(video.recorded_at)];
  fill(
    byId("video-facts"),
    text("muted", facts.filter(Boolean).join(" · ")),
    video.tags.map((tag) => text("tag", tag)),
  );
  document.body.classList.toggle("sound-only", isSoundOnly(video));
  drawNotices();
  if (isNew) {
    clipEdited = false;
    draw();
  }
  const hasGrown = !isNew && video.status === "ready" && video.duration_s > player.durationS + 1;
  if (isNew || (!isStream(video) && (hasGrown || video.path !== before.path)))
    player.load(video, isNew ? 0 : player.timeS);
  loadTimeline();
}

function drawNotices() {
  const state = video.status === "ready" || isStream(video) ? null : isBeingRead(video) ? "reading" : "partial";
  const resume = () =>
    button(
      "small",
      "Resume",
      reporting(() => startJob(video, "ingest")),
    );
  redraw(byId("video-notices"), [state, video.warnings], () => [
    state === "reading" && notice("", "Still being read. Answers draw on what has been read so far."),
    state === "partial" && notice("warning", "Only partly read.", resume()),
    ...video.warnings.map(({ message }) => notice("warning", message)),
  ]);
}

function draw(data) {
  timeline.draw(video, data);
  timeline.mark(marks);
  showTranscript(video, data?.speech);
  showOutline(video, data);
}

async function loadTimeline() {
  if (!video) return;
  showEpisodes(video);
  loading?.abort();
  const { signal } = (loading = new AbortController());
  try {
    const data = await get(videoUrl(video.video_id, "timeline"), signal);
    draw(data);
    player.offerCaptions(data.speech.length > 0);
    showTime();
  } catch (error) {
    if (!signal.aborted && document.body.dataset.view === "video") toast(error.message);
  }
}

function showTime() {
  const { timeS } = player;
  timeline.showTime(timeS);
  showLineAt(timeS);
  showChapterAt(timeS);
  showEpisodeAt(timeS);
  const clock = isStream(video) ? ` · ${new Date(Date.parse(video.recorded_at) + timeS * 1000).toLocaleString()}` : "";
  fill(byId("clock"), `${formatTime(timeS)} / ${formatTime(video.duration_s)}${clock}`);
  const action = player.playing ? "Pause" : "Play";
  if (byId("play").textContent !== action) fill(byId("play"), action);
  if (clipEdited || clipForm.querySelector("input:focus")) return;
  clipForm.start_s.value = formatTime(timeS);
  clipForm.end_s.value = formatTime(Math.min(timeS + CLIP_S, Math.ceil(video.duration_s)));
}

async function saveClip() {
  const { start_s = 0, end_s = video.duration_s } = typedSpan(clipForm);
  const submit = clipForm.querySelector("button");
  if (!(await downloadClip(video.video_id, { start_s, end_s }, submit))) return;
  if (clipForm.contains(document.activeElement)) submit.focus();
  clipEdited = false;
  showTime();
}

byId("play").addEventListener("click", () => player.toggle());
byId("copy-link").addEventListener("click", () => copyLink(video.video_id, player.timeS));
byId("open-clip").addEventListener(
  "click",
  ({ target }) => (target.ariaExpanded = String(target.ariaExpanded !== "true")),
);
byId("tag-video").addEventListener("click", () => editTags([video]));
byId("remove-video").addEventListener(
  "click",
  reporting(() => removeVideos([video])),
);
clipForm.addEventListener("input", () => (clipEdited = true));
onSubmit(clipForm, reporting(saveClip));
addEventListener("keydown", (event) => {
  if (event.key !== " " || document.body.dataset.view !== "video" || !event.target.matches("body, h1, a")) return;
  event.preventDefault();
  player.toggle();
});
for (const change of ["answered", "built", "reconnected"]) on(change, loadTimeline);
on("reconnected", () => player.hasGivenUp && player.load(video, player.timeS));
on("jobs", () => video && drawNotices());
on("marks", (spans) => {
  marks = spans;
  if (video) timeline.mark(marks);
});

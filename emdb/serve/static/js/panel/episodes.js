// The Timeline tab: what is seen, said and shown in each episode, following the player.

import { get, send, videoUrl } from "../base/api.js";
import { byId, element, fill, notice, redraw, skeleton, text } from "../base/dom.js";
import { download } from "../base/download.js";
import { on } from "../base/events.js";
import { counted, formatSpan } from "../base/format.js";
import { momentHash } from "../base/routes.js";
import { nameOf } from "../library/videos.js";
import { drawBuilder } from "../video/outline.js";
import { SyncedList } from "../video/synced-list.js";
import { currentTab } from "./tabs.js";

const list = byId("episode-list");
const following = new SyncedList(list);
let video;
let data;
let isStale = false;
let loading;

/** It is fetched only while its tab is open, since a long video's is large. */
export function showEpisodes(wanted) {
  const isOther = wanted.video_id !== video?.video_id;
  [video, isStale] = [wanted, true];
  loading?.abort();
  if (isOther) draw();
  if (currentTab() === "episodes") load();
}

export const showEpisodeAt = (timeS) => following.showTime(timeS);

async function load() {
  loading?.abort();
  const { signal } = (loading = new AbortController());
  try {
    draw(await get(videoUrl(video.video_id, "episodes"), signal));
    isStale = false;
  } catch (error) {
    if (signal.aborted) return;
    draw();
    redraw(list, error.message, () => [element("li", {}, notice("", error.message))]);
  }
}

function draw(loaded) {
  data = loaded;
  fill(byId("episode-count"), data && counted(data.episodes.length, "episode"));
  byId("save-notes").hidden = !data;
  drawOffer();
  redraw(list, [video.video_id, data], () => {
    if (!data) return [element("li", {}, skeleton())];
    const lines = data.episodes.map((episode) => ({ ...episode, node: episodeLine(episode) }));
    queueMicrotask(() => (following.lines = lines));
    const waiting = [...data.chapters];
    return lines.map(({ start_s, end_s, node }) => {
      const due = waiting.splice(0, waiting.findLastIndex((chapter) => chapter.start_s <= (start_s + end_s) / 2) + 1);
      return element("li", {}, due.map((chapter) => chapter.title && text("", chapter.title, "h3")), node);
    });
  });
}

function drawOffer() {
  const missing = data?.missing.join(" and ");
  const why = `“emdb remember” writes the missing ${missing}.`;
  drawBuilder(byId("build-memories"), video, "remember", missing && ["Build all memories", why]);
}

const withSpeaker = (cue, place, cues) =>
  cue.speaker && cue.speaker !== cues[place - 1]?.speaker ? `${cue.speaker}: ${cue.text}` : cue.text;

function episodeLine(episode) {
  const words = (cues, joint) => cues.flatMap((cue) => cue.text.split("\n")).join(joint);
  const objects = Object.entries(episode.objects).map(([label, count]) => `${label} ${count}`);
  const parts = [
    ["Seen", "memory", episode.narrative],
    ["Said", "speech", episode.speech.map(withSpeaker).join(" ")],
    ["Screen", "visual", words(episode.screen_text, " · ")],
    ["Objects", "", objects.join(", ")],
    ...episode.notes.map((note) => ["Noted", "memory", note.text]),
  ];
  const rows = parts.map(
    ([label, tone, content]) =>
      content && [text(tone, label, "dt"), text(label === "Seen" ? "" : "gist", content, "dd")],
  );
  const href = momentHash(video.video_id, episode.start_s);
  return element("a", { href }, text("time", formatSpan(episode)), element("dl", {}, rows));
}

byId("save-notes").addEventListener("click", ({ target }) => {
  const name = `${nameOf(video).replace(/\.\w+$/, "")}.md`;
  download(() => send(videoUrl(video.video_id, "episodes", { format: "markdown" })), name, target, "Saving…");
});
on("tab", (name) => name === "episodes" && isStale && load());
on("jobs", () => video && drawOffer());

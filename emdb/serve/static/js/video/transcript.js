// The speech, line by line: following the player, searched, or saved.

import { send, videoUrl } from "../base/api.js";
import { byId, element, fill, skeleton, text } from "../base/dom.js";
import { download } from "../base/download.js";
import { counted, folded, formatTime } from "../base/format.js";
import { momentHash } from "../base/routes.js";
import { nameOf } from "../library/videos.js";
import { showSpeakers } from "./speakers.js";
import { SyncedList } from "./synced-list.js";

const LINGER_S = 2; // a caption outlasts its line, to bridge the pause before the next

const list = byId("speech-list");
const finder = byId("find-speech");
const following = new SyncedList(list);
let video;
let lines = [];
let drawn;

/** `speech` is undefined while it loads. */
export function showTranscript(wanted, speech) {
  if (wanted.video_id !== video?.video_id) finder.value = "";
  video = wanted;
  const state = JSON.stringify([video.video_id, video.stages, speech]);
  if (state === drawn) return;
  drawn = state;
  const showsNames = showSpeakers(video, speech ?? []);
  lines = (speech ?? []).map((cue, place) => {
    const words = text("", cue.text);
    const goesOn = cue.speaker === speech[place - 1]?.speaker;
    const name = showsNames && cue.speaker && text(goesOn ? "speaker goes-on" : "speaker", cue.speaker);
    const node = element(
      "a",
      { href: momentHash(video.video_id, cue.start_s) },
      text("time", formatTime(cue.start_s)),
      name ? element("span", {}, name, words) : words,
    );
    return { ...cue, node, words, item: element("li", {}, node), key: keyOf(cue.text) };
  });
  byId("transcript-tools").hidden = !lines.length;
  byId("watch").classList.toggle("no-speech", Boolean(speech) && !lines.length);
  fill(
    list,
    lines.length ? lines.map((line) => line.item) : element("li", {}, speech ? text("muted", whyNone()) : skeleton()),
  );
  list.scrollTop = 0;
  find();
}

export function showLineAt(timeS) {
  following.showTime(timeS);
  const line = following.current;
  const caption = line && timeS < line.end_s + LINGER_S ? line.text : "";
  if (byId("caption").textContent !== caption) fill(byId("caption"), caption);
}

function whyNone() {
  if (!video.stages.includes("speech")) return "The speech has not been read yet.";
  return video.has_audio ? "No speech was heard, and there are no subtitles." : "It has no sound, and no subtitles.";
}

const keyOf = (words) => [...words].map(keyOfCharacter).join("");
const keyOfCharacter = (character) => (/\s/.test(character) ? " " : folded(character));

/** Shows only the lines that match. A phrase may run on from one line into the next. */
function find() {
  const wanted = keyOf(finder.value.trim().replace(/\s+/g, " "));
  const whole = lines.map((line) => line.key).join(" ");
  const isHit = new Uint8Array(whole.length);
  let count = 0;
  for (let at = wanted ? whole.indexOf(wanted) : -1; at >= 0; at = whole.indexOf(wanted, at + wanted.length)) {
    isHit.fill(1, at, at + wanted.length);
    count += 1;
  }
  list.classList.toggle("filtered", Boolean(wanted));
  let start = 0;
  for (const line of lines) {
    const own = isHit.subarray(start, start + line.key.length);
    start += line.key.length + 1;
    const isMatch = own.includes(1);
    line.item.hidden = Boolean(wanted) && !isMatch;
    if (isMatch || line.words.firstElementChild) fill(line.words, highlighted(line.text, own));
  }
  fill(byId("speech-count"), wanted && (count ? counted(count, "match", "matches") : "No match"));
  if (following.current) following.current.node.ariaCurrent = null;
  following.lines = lines;
}

function highlighted(words, isHit) {
  const runs = [];
  let at = 0;
  for (const character of words) {
    const { length } = keyOfCharacter(character);
    const isMarked = length ? isHit[at] : runs.at(-1)?.isMarked; // an accent goes with its letter
    if (runs.length && runs.at(-1).isMarked === isMarked) runs.at(-1).words += character;
    else runs.push({ isMarked, words: character });
    at += length;
  }
  return runs.map((run) => (run.isMarked ? element("mark", {}, run.words) : run.words));
}

finder.addEventListener("input", find);
byId("save-srt").addEventListener("click", ({ target }) => {
  const name = `${nameOf(video).replace(/\.\w+$/, "")}.srt`;
  download(() => send(videoUrl(video.video_id, "transcript", { format: "srt" })), name, target, "Saving…");
});

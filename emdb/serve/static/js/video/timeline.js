// The lanes under the player. Each is a few SVG paths in seconds, however long the video.

import { byId, element, fill, percent, svg, text } from "../base/dom.js";
import { formatTime } from "../base/format.js";
import { frameUrl, isSoundOnly } from "../library/videos.js";
import { latestOnly } from "./player.js";

const ARROW_STEP_S = 5;
const MAX_TICKS = 8;
const TICK_STEPS_S = [1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 21600, 86400];
const MIN_TOP_SCORE = 4; // so that a still video does not look eventful
const NOTHING = { change: [], episodes: [], speech: [], memories: [], chapters: [] };

export class Timeline {
  #track = byId("track");
  #showPeek = latestOnly(byId("peek").querySelector("img"));
  #video;
  #data = NOTHING;

  constructor(player) {
    const timeAt = ({ clientX }) => {
      const { left, width } = this.#track.getBoundingClientRect();
      return Math.min(Math.max((clientX - left) / width, 0), 0.9999) * this.#durationS;
    };
    this.#track.addEventListener("pointerdown", (event) => {
      if (event.button) return;
      this.#track.setPointerCapture(event.pointerId);
      player.seek(timeAt(event));
    });
    this.#track.addEventListener("pointermove", (event) => {
      if (this.#track.hasPointerCapture(event.pointerId)) player.seek(timeAt(event));
      this.#peek(timeAt(event));
    });
    this.#track.addEventListener("pointerleave", () => (byId("peek").hidden = true));
    this.#track.addEventListener("keydown", (event) => {
      const targetS = this.#keyTargets(player.timeS)[event.key];
      if (event.altKey || event.metaKey || (targetS === undefined && event.key !== " ")) return;
      event.preventDefault();
      if (targetS === undefined) player.toggle();
      else player.seek(targetS);
    });
  }

  get #durationS() {
    return this.#video.duration_s || 1;
  }

  draw(video, data = NOTHING) {
    [this.#video, this.#data] = [video, data];
    const parents = new Set(data.episodes.map((episode) => episode.parent_id));
    const tops = data.episodes.filter((episode) => episode.parent_id === null);
    const leaves = data.episodes.filter((episode) => !parents.has(episode.episode_id));
    const drawing = (...paths) =>
      svg("svg", { viewBox: `0 0 ${this.#durationS} 1`, preserveAspectRatio: "none" }, ...paths);
    const chapter = (span) => element("div", { style: this.#over(span) }, text("", span.title));
    const hasPicture = !isSoundOnly(video);
    const lanes = [
      data.chapters.length && ["Chapters", "chapters", data.chapters.map(chapter)],
      hasPicture && ["Change", "changes", drawing(changePath(data.change, this.#durationS))],
      hasPicture && ["Episodes", "visual", drawing(spanPaths(tops, "", 0, 0.6), spanPaths(leaves, "parts", 0.66, 1))],
      ["Speech", "speech", drawing(spanPaths(data.speech))],
      hasPicture && ["Memories", "memory", drawing(spanPaths(data.memories))],
    ].filter(Boolean);
    const lane = ([name, kind, content]) =>
      element("div", { className: `lane ${kind}` }, text("lane-name", name), content);
    fill(byId("lanes"), lanes.map(lane));
    byId("peek").querySelector("img").hidden = !hasPicture;
    const stepS = TICK_STEPS_S.find((step) => this.#durationS / step <= MAX_TICKS) ?? this.#durationS / MAX_TICKS;
    const ticks = Array.from({ length: Math.round(this.#durationS / stepS) }, (_, index) => index * stepS);
    const tick = (timeS) => element("span", { className: "time", style: { left: this.#at(timeS) } }, formatTime(timeS));
    fill(byId("ruler"), ticks.map(tick));
    this.#track.ariaValueMax = video.duration_s;
  }

  /** Shade the spans of the current results. */
  mark(spans) {
    const own = spans.filter((span) => span.video_id === this.#video.video_id);
    fill(
      byId("marks"),
      own.map((span) => element("span", { style: this.#over(span) })),
    );
  }

  showTime(timeS) {
    byId("playhead").style.left = this.#at(timeS);
    Object.assign(this.#track, { ariaValueNow: Math.floor(timeS), ariaValueText: formatTime(timeS) });
  }

  #over({ start_s, end_s }) {
    return { left: this.#at(start_s), right: `calc(100% - ${this.#at(end_s)})` };
  }

  #at(timeS) {
    return percent(Math.min(timeS / this.#durationS, 1));
  }

  #keyTargets(timeS) {
    const starts = this.#data.episodes.filter((episode) => episode.parent_id === null).map((top) => top.start_s);
    const chapterStarts = this.#data.chapters.map((chapter) => chapter.start_s);
    return {
      PageUp: chapterStarts.findLast((startS) => startS < timeS - 1) ?? 0,
      PageDown: chapterStarts.find((startS) => startS > timeS + 0.01) ?? timeS,
      ArrowLeft: timeS - ARROW_STEP_S,
      ArrowRight: timeS + ARROW_STEP_S,
      ArrowUp: starts.findLast((startS) => startS < timeS - 1) ?? 0,
      ArrowDown: starts.find((startS) => startS > timeS) ?? timeS,
      Home: 0,
      End: this.#durationS,
    };
  }

  #peek(timeS) {
    const covers = (span) => span.start_s <= timeS && timeS < span.end_s;
    const peek = byId("peek");
    const words = this.#data.speech.find(covers)?.text ?? this.#data.memories.find(covers)?.narrative;
    if (!isSoundOnly(this.#video)) this.#showPeek(frameUrl(this.#video.video_id, timeS));
    fill(
      peek.querySelector("b"),
      [formatTime(timeS), this.#data.chapters.find(covers)?.title].filter(Boolean).join(" · "),
    );
    fill(peek.querySelector("span"), words);
    peek.style.setProperty("--at", this.#at(timeS));
    peek.hidden = false;
  }
}

function changePath(points, durationS) {
  if (!points.length) return null;
  const top = Math.max(MIN_TOP_SCORE, ...points.map((point) => point.change_score));
  // A square root, or one hard cut would flatten everything else.
  const line = points.map((point) => `L${point.time_s} ${1 - 0.94 * Math.sqrt(point.change_score / top)}`);
  return svg("path", { class: "change", d: `M-1 1.1${line.join("")}H${durationS * 1.1}V1.1Z` });
}

/** Neighbouring spans alternate in shade, which stays readable where gaps would be under a pixel. */
function spanPaths(spans, kind = "", top = 0, bottom = 1) {
  return ["", "alternate"].map((shade, parity) => {
    const own = spans.filter((_, index) => index % 2 === parity);
    const outline = own.map((span) => `M${span.start_s} ${top}H${span.end_s}V${bottom}H${span.start_s}Z`);
    return svg("path", { class: `${kind} ${shade}`, d: outline.join("") });
  });
}

// The lanes under the player. Each is a few SVG paths in seconds, however long the video.

import { frameUrl } from "./api.js";
import { byId, element, fill, percent, svg } from "./dom.js";
import { formatTime } from "./format.js";
import { latestOnly } from "./player.js";

const ARROW_STEP_S = 5;
const MAX_TICKS = 8;
const TICK_STEPS_S = [1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 21600, 86400];
const MIN_TOP_SCORE = 4; // so that a still video does not look eventful
const NOTHING = { change: [], episodes: [], speech: [], memories: [] };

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
    const lane = (tone, ...paths) =>
      svg("svg", { class: tone, viewBox: `0 0 ${this.#durationS} 1`, preserveAspectRatio: "none" }, ...paths);
    fill(
      byId("lanes"),
      lane("", changePath(data.change, this.#durationS)),
      lane("visual", spanPaths(tops, "", 0, 0.6), spanPaths(leaves, "parts", 0.66, 1)),
      lane("speech", spanPaths(data.speech)),
      lane("memory", spanPaths(data.memories)),
    );
    const stepS = TICK_STEPS_S.find((step) => this.#durationS / step <= MAX_TICKS);
    const ticks = Array.from({ length: Math.round(this.#durationS / stepS) }, (_, index) => index * stepS);
    const tick = (timeS) => element("span", { className: "time", style: { left: this.#at(timeS) } }, formatTime(timeS));
    fill(byId("ruler"), ticks.map(tick));
    this.#track.ariaValueMax = video.duration_s;
  }

  /** Shade the spans of the current results. */
  mark(spans) {
    const shade = ({ start_s, end_s }) =>
      element("span", { style: { left: this.#at(start_s), right: `calc(100% - ${this.#at(end_s)})` } });
    fill(byId("marks"), spans.map(shade));
  }

  showTime(timeS) {
    byId("playhead").style.left = this.#at(timeS);
    Object.assign(this.#track, { ariaValueNow: Math.floor(timeS), ariaValueText: formatTime(timeS) });
  }

  #at(timeS) {
    return percent(Math.min(timeS / this.#durationS, 1));
  }

  #keyTargets(timeS) {
    const starts = this.#data.episodes.filter((episode) => episode.parent_id === null).map((top) => top.start_s);
    return {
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
    this.#showPeek(frameUrl(this.#video.video_id, timeS));
    fill(peek.querySelector("b"), formatTime(timeS));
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

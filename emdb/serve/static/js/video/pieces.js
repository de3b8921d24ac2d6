// Feeds a stream's pieces to a <video>, each at its own time. A week of footage is no one file to play.

import { send, videoUrl } from "../base/api.js";
import { refreshLibrary, videoNamed } from "../library/videos.js";

const AHEAD_S = 12; // fetched before it is played
const BEHIND_S = 60; // kept after it is played
const TICK_MS = 250;
const AT_END_MS = 1000; // between requests for a piece that is still being recorded
const SEAM_S = 0.5; // a player stops up to this far short of a hole

const once = (target, type) => new Promise((resolve) => target.addEventListener(type, resolve, { once: true }));
const pause = (ms) => new Promise((resolve) => setTimeout(resolve, ms));

/** Returns the address to give `element`. Feeding ends when the element lets go of it. */
export function piecesUrl(element, video, firstS, onError) {
  if (!window.MediaSource) throw new Error("This browser cannot play a stream");
  const source = new MediaSource();
  const url = URL.createObjectURL(source);
  once(source, "sourceopen")
    .then(() => {
      URL.revokeObjectURL(url);
      return new Feeder(element, source, video).run(firstS);
    })
    .catch((error) => source.readyState === "open" && onError(error));
  return url;
}

class Feeder {
  #buffer;
  #type;
  #fed = { startS: 0, endS: 0 }; // the unbroken run of requests that the playhead is in

  constructor(element, source, video) {
    Object.assign(this, { element, source, video });
  }

  async run(firstS) {
    this.source.duration = this.video.duration_s;
    if (!(await this.#feed(Math.max(0, Math.min(firstS, this.video.duration_s - 1)))))
      throw new Error("No footage is stored");
    while (this.source.readyState === "open") {
      const timeS = this.element.currentTime;
      const isOutside = timeS < this.#fed.startS || timeS > this.#fed.endS;
      if (isOutside) this.#fed = { startS: timeS, endS: timeS };
      if (this.#fed.endS - timeS < AHEAD_S) {
        const wasThere = await this.#feed(this.#fed.endS);
        this.#skipHole();
        if (this.#fed.endS > videoNamed(this.video.video_id)?.duration_s) await refreshLibrary(); // it has grown
        if (!wasThere) await pause(AT_END_MS);
      } else await pause(TICK_MS);
      this.#skipHole();
    }
  }

  /** Resolves to whether there was a piece. */
  async #feed(timeS) {
    const response = await send(videoUrl(this.video.video_id, "piece", { time_s: timeS.toFixed(3) }));
    if (response.status === 204) return false;
    const [startS, endS] = ["X-Start-S", "X-End-S"].map((name) => Number(response.headers.get(name)));
    const [type, content] = [response.headers.get("Content-Type"), await response.arrayBuffer()];
    if (/"mp4a/.test(type) || !MediaSource.isTypeSupported(type))
      throw new Error("This browser cannot play the picture");
    if (!this.#buffer) [this.#buffer, this.#fed.startS] = [this.source.addSourceBuffer(type), timeS];
    else if (type !== this.#type) this.#buffer.changeType(type);
    this.#type = type;
    await this.#trim(timeS);
    this.#buffer.timestampOffset = startS;
    this.#buffer.appendBuffer(content);
    await once(this.#buffer, "updateend");
    this.#fed.endS = endS;
    return true;
  }

  async #trim(timeS) {
    const keptS = Math.min(timeS, this.element.currentTime) - BEHIND_S;
    if (keptS <= 0) return;
    this.#buffer.remove(0, keptS);
    await once(this.#buffer, "updateend");
    this.#fed.startS = Math.max(this.#fed.startS, keptS + BEHIND_S / 2);
  }

  /** Over a gap, what `--keep` has dropped, or the few frames between two pieces. */
  #skipHole() {
    const { buffered, currentTime, readyState, HAVE_FUTURE_DATA } = this.element;
    if (readyState >= HAVE_FUTURE_DATA || currentTime < this.#fed.startS) return;
    for (let range = 0; range < buffered.length; range++) {
      if (buffered.end(range) <= currentTime + SEAM_S) continue;
      if (currentTime < buffered.start(range) && buffered.start(range) < this.#fed.endS)
        this.element.currentTime = buffered.start(range) + 0.01;
      return;
    }
  }
}

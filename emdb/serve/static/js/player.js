// Plays the source, or steps through the stored frames where the source is gone or unplayable.

import { frameUrl, send, videoUrl } from "./api.js";
import { byId } from "./dom.js";
import { coverTimeS } from "./library.js";

const STILLS_TICK_S = 0.25;
const UNPLAYABLE = "This browser cannot play the file";

/** Returns a function that sets an image's address, skipping any that pass while one loads. */
export function latestOnly(image) {
  let wanted;
  const load = () => {
    if (image.complete && image.getAttribute("src") !== wanted) image.src = wanted;
  };
  image.onload = image.onerror = load;
  return (url) => {
    wanted = url;
    load();
  };
}

export class Player {
  #element = byId("player");
  #showStill = latestOnly(byId("still"));
  #video = null;
  #stills = null; // { timeS, timer } while stored frames stand in
  #onChange;

  constructor({ onChange, onStills }) {
    this.#onChange = onChange;
    for (const type of ["timeupdate", "play", "pause"]) this.#element.addEventListener(type, onChange);
    const fallBack = async () => {
      const video = this.#video;
      this.#useStills();
      const reason = await send(videoUrl(video.video_id, "source"), { headers: { Range: "bytes=0-0" } }).then(
        () => UNPLAYABLE,
        (error) => error.message,
      );
      if (video === this.#video) onStills(reason);
    };
    this.#element.addEventListener("error", fallBack);
    // With an unknown picture codec and a known sound codec there is no error, only no picture.
    this.#element.addEventListener("loadedmetadata", () => this.#element.videoWidth || fallBack());
  }

  get timeS() {
    return this.#stills ? this.#stills.timeS : this.#element.currentTime;
  }

  get playing() {
    return this.#stills ? Boolean(this.#stills.timer) : !this.#element.paused;
  }

  load(video) {
    this.pause();
    [this.#video, this.#stills] = [video, null];
    this.#element.hidden = false;
    byId("still").hidden = true;
    this.#element.poster = frameUrl(video.video_id, coverTimeS(video));
    this.#element.src = videoUrl(video.video_id, "source");
    this.seek(0);
  }

  seek(timeS) {
    const within = Math.min(Math.max(timeS, 0), this.#video.duration_s || Infinity);
    if (this.#stills) {
      this.#stills.timeS = within;
      const lastS = Math.max(0, Math.ceil(this.#video.duration_s) - 1);
      this.#showStill(frameUrl(this.#video.video_id, Math.min(within, lastS)));
    } else {
      this.#element.currentTime = within;
    }
    this.#onChange();
  }

  play() {
    if (!this.#stills) return void this.#element.play().catch(() => {}); // refused until the first click
    if (this.timeS >= this.#video.duration_s) this.seek(0);
    this.#stills.timer ??= setInterval(() => {
      this.seek(this.timeS + STILLS_TICK_S);
      if (this.timeS >= this.#video.duration_s) this.pause();
    }, STILLS_TICK_S * 1000);
    this.#onChange();
  }

  pause() {
    this.#element.pause();
    if (!this.#stills) return;
    clearInterval(this.#stills.timer);
    this.#stills.timer = null;
    this.#onChange();
  }

  toggle() {
    if (this.playing) this.pause();
    else this.play();
  }

  #useStills() {
    const { timeS } = this;
    this.pause();
    this.#stills = { timeS, timer: null };
    this.#element.hidden = true;
    byId("still").hidden = false;
    this.seek(timeS);
  }
}

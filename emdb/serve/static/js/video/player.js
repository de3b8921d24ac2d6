// Plays the source; or a copy that the server repacks for this browser; or else steps through the stored frames.

import { get, send, videoUrl } from "../base/api.js";
import { button, byId, element, fill, notice } from "../base/dom.js";
import { coverTimeS, frameUrl, isSoundOnly, isStream, videoNamed } from "../library/videos.js";
import { piecesUrl } from "./pieces.js";

const STILLS_TICK_S = 0.25;
const SAME_CLOCK_S = 0.25; // browsers differ on a file whose first picture is later, and cannot seek to its end
const CONVERTS_UNASKED_BYTES = 2 ** 30;
const USUAL_SOUND = /^(aac|mp3|opus|vorbis|flac|pcm_(u8|[sf]\d+le|s(16|24)be|alaw|mulaw))$/;
const SOUND_TYPES = { ac3: "ac-3", eac3: "ec-3", alac: "alac" };

const sentence = (words) => words.replace(/^\p{Ll}/u, (first) => first.toUpperCase()).replace(/\.?$/, ".");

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
  #loading;
  #held = { timeS: 0, playing: false }; // the playback state while <video> has no source
  #ticker; // timer that advances the stored frames when there is no video to play
  #onChange;

  constructor(onChange) {
    this.#onChange = onChange;
    for (const type of ["timeupdate", "seeking", "play", "pause"])
      this.#element.addEventListener(type, () => this.#changed());
    this.#element.addEventListener("error", () => this.#held || this.#giveUp("The file stopped playing"));
  }

  get timeS() {
    return Math.min(this.#held?.timeS ?? this.#element.currentTime, this.#video.duration_s || Infinity);
  }

  /** The video's length when it was loaded. Its file may have grown since. */
  get durationS() {
    return this.#video.duration_s;
  }

  get playing() {
    return this.#held?.playing ?? !this.#element.paused;
  }

  get hasGivenUp() {
    return Boolean(this.#ticker);
  }

  async load(video, timeS = 0) {
    this.#loading?.abort();
    const { signal } = (this.#loading = new AbortController());
    this.#video = video;
    this.#hold({ timeS, playing: false });
    this.#present({ hasPicture: true, isLive: true });
    this.#say();
    this.#element.poster = isSoundOnly(video) ? "" : frameUrl(video.video_id, coverTimeS(video));
    this.#changed();
    try {
      await this.#find(signal);
    } catch (error) {
      if (signal.aborted) return;
      if (this.#held) this.#giveUp(error.message);
      else this.#say("warning", `This browser cannot play the sound, so the video is silent. ${sentence(error.message)}`);
    }
  }

  offerCaptions(areThere) {
    const src = videoUrl(this.#video.video_id, "transcript", { format: "vtt" });
    if (this.#element.firstElementChild?.getAttribute("src") === src) return;
    fill(this.#element, areThere && element("track", { kind: "captions", label: "Transcript", src }));
  }

  seek(timeS) {
    const within = Math.min(Math.max(timeS, 0), this.#video.duration_s || Infinity);
    if (this.#held) this.#held.timeS = within;
    else this.#element.currentTime = within;
    this.#changed();
  }

  play() {
    if (!this.#held) return void this.#element.play().catch(() => {}); // refused until the first click
    if (this.timeS >= this.#video.duration_s) this.#held.timeS = 0;
    this.#held.playing = true;
    this.#changed();
  }

  pause() {
    this.#element.pause();
    if (this.#held) this.#held.playing = false;
    this.#changed();
  }

  toggle() {
    if (this.playing) this.pause();
    else this.play();
  }

  /** The very frame on the screen if the browser has it, and otherwise the stored one. */
  async frame() {
    const { videoWidth, readyState, HAVE_CURRENT_DATA, seeking } = this.#element;
    if (!this.#held && videoWidth && readyState >= HAVE_CURRENT_DATA && !seeking)
      return createImageBitmap(this.#element);
    return createImageBitmap(await (await send(this.#stillUrl())).blob());
  }

  async #find(signal) {
    if (isStream(this.#video)) {
      const pieces = piecesUrl(this.#element, this.#video, this.timeS, (error) => this.#giveUp(error.message));
      if (!(await this.#open(pieces, signal))) throw new Error("This browser cannot play the stream");
      return;
    }
    const url = (part) => videoUrl(this.#video.video_id, part);
    const { origin_s, sound_codec: codec, size_bytes } = await get(url("playback"), signal);
    const isOpen = Math.abs(origin_s) <= SAME_CLOCK_S && (await this.#open(url("source"), signal));
    const isHeard =
      !codec || USUAL_SOUND.test(codec) || this.#element.canPlayType(`audio/mp4; codecs="${SOUND_TYPES[codec]}"`);
    if (!isOpen || !isHeard) {
      const fault = isOpen
        ? `This browser cannot play the sound (${codec.toUpperCase()})`
        : "This browser cannot play the file as it is";
      if (!isOpen) this.#present({ hasPicture: false, isLive: false });
      if (size_bytes > CONVERTS_UNASKED_BYTES) {
        const need = `A temporary copy mends that, and takes about ${(size_bytes / 2 ** 30).toFixed(1)} GiB.`;
        if (!isOpen) this.#tick();
        await new Promise((resolve) => this.#say("warning", `${fault}. ${need}`, button("small", "Convert", resolve)));
      }
      this.#say("", `${fault}. Converting it…`);
      await send(url("playable"), { headers: { Range: "bytes=0-0" }, signal });
      if (!(await this.#open(url("playable"), signal))) throw new Error("This browser cannot play the file");
    }
    if (this.#element.videoWidth || isSoundOnly(this.#video)) this.#say();
    else this.#say("warning", "Showing the stored frames, with the sound. This browser cannot play the picture.");
  }

  /** Resolves to whether the element plays this address, from where the player was. */
  async #open(url, signal) {
    signal.throwIfAborted();
    this.#hold({ timeS: this.timeS, playing: this.playing });
    this.#element.src = url;
    await new Promise((resolve) => (this.#element.onloadedmetadata = this.#element.onerror = resolve));
    signal.throwIfAborted();
    if (this.#element.error) return false;
    const { timeS, playing } = this.#held;
    this.#held = null;
    // With an unknown picture codec and a known sound codec there is no error, only no picture.
    this.#present({ hasPicture: this.#element.videoWidth > 0, isLive: true });
    if (timeS) this.seek(timeS);
    if (playing) this.play();
    return true;
  }

  #hold(state) {
    this.#held = state;
    this.#ticker = clearInterval(this.#ticker);
    this.#element.removeAttribute("src");
    this.#element.load();
  }

  #giveUp(reason) {
    this.#hold(this.#held ?? { timeS: this.timeS, playing: false });
    this.#present({ hasPicture: false, isLive: false });
    this.#say(
      "warning",
      `${isSoundOnly(this.#video) ? "" : "Showing the stored frames. "}${sentence(reason)}`,
    );
    this.#tick();
  }

  #tick() {
    this.#ticker = setInterval(() => {
      if (!this.playing) return;
      this.seek(this.timeS + STILLS_TICK_S);
      if (this.timeS >= this.#video.duration_s) this.pause();
    }, STILLS_TICK_S * 1000);
  }

  /** The stored frame lies behind the element, which is transparent where it has no picture. */
  #present({ hasPicture, isLive }) {
    this.#element.hidden = !isLive;
    if (!hasPicture) this.#element.removeAttribute("poster");
    byId("still").hidden = hasPicture || isSoundOnly(this.#video);
    this.#changed();
  }

  #say(tone, message, action) {
    fill(byId("player-notice"), message && notice(tone, message, action));
  }

  #stillUrl() {
    const lastS = Math.max(0, Math.ceil(this.#video.duration_s) - 1);
    return frameUrl(this.#video.video_id, Math.min(this.timeS, lastS));
  }

  #changed() {
    if (!this.#video) return;
    if (isStream(this.#video)) this.#video = videoNamed(this.#video.video_id) ?? this.#video; // it grows
    if (!byId("still").hidden) this.#showStill(this.#stillUrl());
    this.#onChange();
  }
}

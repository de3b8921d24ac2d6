// The library as it was last listed.

import { get, videoUrl } from "../base/api.js";
import { element } from "../base/dom.js";
import { announce } from "../base/events.js";
import { baseName } from "../base/format.js";

const COVER_AT = 0.25; // fraction of the video's length, chosen to be past titles and fades from black

export const library = { database: null, max_upload_bytes: Infinity, videos: [] };
let byVideoId = new Map();
let [asked, answered] = [0, 0];

export async function refreshLibrary() {
  const turn = ++asked;
  const listed = await get("/api/library");
  if (turn < answered || JSON.stringify(listed) === JSON.stringify(library)) return;
  answered = turn;
  Object.assign(library, listed);
  byVideoId = new Map(library.videos.map((video) => [video.video_id, video]));
  announce("library");
}

export const videoNamed = (videoId) => byVideoId.get(videoId);
export const isStream = (video) => /^(rtsp|http)s?:\/\//.test(video.path);
export const nameOf = (video) => (isStream(video) ? video.video_id : baseName(video.path));
export const folderOf = (video) => (isStream(video) ? "" : video.path.slice(0, -nameOf(video).length - 1));
export const isSoundOnly = (video) => video?.width === 0;
export const coverTimeS = (video) => video.kept_from_s + (video.duration_s - video.kept_from_s) * COVER_AT;

export const describe = (video) =>
  isSoundOnly(video) ? "Sound only" : `${video.width}×${video.height}${video.has_audio ? "" : " · no sound"}`;

export const byName = new Intl.Collator(undefined, { numeric: true, sensitivity: "base" }).compare;

/** Every tag in use, once, whatever its letter case. */
export const tagsOf = (videos) =>
  [...new Map(videos.flatMap((video) => video.tags).map((tag) => [tag.toLowerCase(), tag])).values()].sort(byName);

/** `of` only busts the browser's cache: an id can be reused, and a full ingest replaces a preview's frames. */
export function frameUrl(videoId, timeS) {
  const { content_hash = "", stages = [] } = videoNamed(videoId) ?? {};
  return videoUrl(videoId, "frame", { of: `${content_hash.slice(0, 8)}.${stages.length}`, time_s: Math.floor(timeS) });
}

export function thumbnail(videoId, timeS, ...overlay) {
  if (isSoundOnly(videoNamed(videoId))) return element("figure", { className: "thumbnail sound" }, overlay);
  const first = frameUrl(videoId, 0); // a partly read video may have no other yet
  const onerror = ({ target }) => (target.getAttribute("src") === first ? target.remove() : (target.src = first));
  const image = element("img", { loading: "lazy", src: frameUrl(videoId, timeS), alt: "", onerror });
  return element("figure", { className: "thumbnail" }, image, overlay);
}

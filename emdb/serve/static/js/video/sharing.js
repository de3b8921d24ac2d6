// Sharing a moment, as a link or as a clip.

import { send, videoUrl } from "../base/api.js";
import { download } from "../base/download.js";
import { toast } from "../base/dom.js";
import { formatTime } from "../base/format.js";
import { momentHash } from "../base/routes.js";

const SHORTEST_CLIP_S = 1; // a moment may be an instant

export async function copyLink(videoId, timeS) {
  const link = new URL(momentHash(videoId, timeS), location.href).href;
  try {
    await navigator.clipboard.writeText(link);
    toast(`Copied a link to ${formatTime(timeS)}`);
  } catch {
    toast(link);
  }
}

export function downloadClip(videoId, span, button) {
  const [start_s, end_s] = [span.start_s, span.end_s > span.start_s ? span.end_s : span.start_s + SHORTEST_CLIP_S];
  const name = `${videoId}-${formatTime(start_s)}-${formatTime(end_s)}.mp4`.replaceAll(":", ".");
  const query = { start_s: start_s.toFixed(3), end_s: end_s.toFixed(3) };
  return download(() => send(videoUrl(videoId, "clip", query)), name, button, "Cutting…");
}

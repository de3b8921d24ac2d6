// Taking a moment away, as a link or as a file.

import { send, videoUrl } from "./api.js";
import { element, toast } from "./dom.js";
import { formatTime } from "./format.js";
import { momentHash } from "./routes.js";

const KEEP_BLOB_MS = 60_000;

export async function copyLink(videoId, timeS) {
  const link = new URL(momentHash(videoId, timeS), location.href).href;
  try {
    await navigator.clipboard.writeText(link);
    toast(`Copied a link to ${formatTime(timeS)}`);
  } catch {
    toast(link);
  }
}

/** Fetched rather than linked, so that a refusal is shown instead of being saved as the clip. */
export async function downloadClip(videoId, { start_s, end_s }, button) {
  if (button.ariaBusy === "true") return;
  const label = button.textContent;
  Object.assign(button, { ariaBusy: "true", textContent: "Cutting…" });
  try {
    const response = await send(videoUrl(videoId, "clip", { start_s, end_s }));
    const href = URL.createObjectURL(await response.blob());
    const download = `${videoId}-${start_s}-${end_s}.mp4`.replaceAll(":", ".");
    element("a", { href, download }).click();
    setTimeout(() => URL.revokeObjectURL(href), KEEP_BLOB_MS);
  } catch (error) {
    toast(error.message);
  } finally {
    Object.assign(button, { ariaBusy: "false", textContent: label });
  }
}

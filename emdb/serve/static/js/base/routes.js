// Addresses: #/ is the library, #/sql the console, #/extract/JOB a table, and #/video/ID?t=SECONDS a moment.

import { parseTime } from "./format.js";

export function momentHash(videoId, timeS) {
  const time = timeS === undefined ? "" : `?t=${Math.round(timeS * 100) / 100}`;
  return `#/video/${encodeURIComponent(videoId)}${time}`;
}

export function routeOf(hash) {
  const [path, query] = hash.slice(2).split("?");
  const [view, encodedId] = path.split("/");
  if (view === "extract") return { view, jobId: Number(encodedId) || undefined };
  if (view !== "video" || !encodedId) return { view: view === "sql" ? "sql" : "library" };
  // URLSearchParams decodes without throwing on a link that was cut short.
  const values = new URLSearchParams(`id=${encodedId}&${query ?? ""}`);
  return { view, videoId: values.get("id"), timeS: parseTime(values.get("t") ?? "") };
}

export const currentRoute = () => routeOf(location.hash);

/** Call `show` at each change of address, with the link that was followed, if any. */
export function onNavigate(show) {
  addEventListener("hashchange", () => show());
  addEventListener("click", (event) => {
    const link = event.target.closest('a[href^="#/"]');
    if (!link || event.ctrlKey || event.metaKey || event.shiftKey) return;
    event.preventDefault();
    const [from, to] = [currentRoute(), routeOf(link.hash)];
    const isSamePlace = from.view === to.view && from.videoId === to.videoId; // Back skips the seeks in a video
    history[isSamePlace ? "replaceState" : "pushState"](null, "", link.hash);
    show(link);
  });
}

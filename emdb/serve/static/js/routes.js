// Addresses: #/ is the library, #/sql the console, and #/video/ID?t=SECONDS a moment.

export function momentHash(videoId, timeS) {
  const time = timeS === undefined ? "" : `?t=${Math.round(timeS * 100) / 100}`;
  return `#/video/${encodeURIComponent(videoId)}${time}`;
}

export function currentRoute() {
  const [path, query] = location.hash.slice(2).split("?");
  const [view, encodedId] = path.split("/");
  if (view !== "video" || !encodedId) return { view: view === "sql" ? "sql" : "library" };
  // URLSearchParams decodes without throwing on a link that was cut short.
  const values = new URLSearchParams(`id=${encodedId}&${query ?? ""}`);
  const timeS = Number.parseFloat(values.get("t"));
  return { view, videoId: values.get("id"), timeS: Number.isFinite(timeS) ? timeS : undefined };
}

/** Call `show` at each change of address, and when a link to the current one is followed again. */
export function onNavigate(show) {
  addEventListener("hashchange", show);
  addEventListener("click", (event) => {
    const inNewTab = event.ctrlKey || event.metaKey || event.shiftKey;
    if (!inNewTab && event.target.closest("a")?.href === location.href) show();
  });
}

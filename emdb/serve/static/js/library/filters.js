// Filters by folder, tag and date. They apply to the tiles, and to questions and searches across all videos.

import { button, byId, element, fill, text } from "../base/dom.js";
import { announce, on } from "../base/events.js";
import { baseName, counted } from "../base/format.js";
import { inTab } from "../base/storage.js";
import { byName, folderOf, isStream, library, tagsOf } from "./videos.js";

const form = byId("filters-form");
let chosen = inTab.read("filters", {}); // keyed by the API's field names; unset filters are left out

export const activeFilters = () => chosen;

export function passesFilters(video) {
  const { folder, tag, since, until } = chosen;
  const day = video.recorded_at?.slice(0, 10);
  return (
    (!folder || isWithin(folderOf(video), folder)) &&
    (!tag || video.tags.some((own) => own.toLowerCase() === tag.toLowerCase())) &&
    (!since || day >= since) &&
    (!until || day <= until)
  );
}

export function setFilters(changes) {
  chosen = Object.fromEntries(Object.entries({ ...chosen, ...changes }).filter(([, value]) => value));
  inTab.write("filters", chosen);
  drawChips();
  announce("filters");
}

export const describeFilter = ([name, value]) => `${name} ${name === "folder" ? baseName(value) : value}`;

const isWithin = (path, folder) => path.startsWith(folder) && /^([\\/]|$)/.test(path.slice(folder.length));

/** The folders that hold videos, and their common ancestors. */
function folders() {
  const own = [...new Set(library.videos.filter((video) => !video.uploaded && !isStream(video)).map(folderOf))].sort();
  const forks = own.slice(1).map((folder, place) => {
    let fork = own[place];
    while (fork && !isWithin(folder, fork)) fork = fork.replace(/[\\/]?[^\\/]*$/, "");
    return fork;
  });
  return [...new Set([...own, ...forks])].filter(Boolean).sort(byName);
}

function openFilters() {
  for (const [name, values] of [
    ["folder", folders()],
    ["tag", tagsOf(library.videos)],
  ]) {
    const options = [...new Set([...values, chosen[name]])].filter(Boolean).map((value) => new Option(value, value));
    fill(form[name], new Option(`Any ${name}`, ""), options);
  }
  for (const name of ["folder", "tag", "since", "until"]) form[name].value = chosen[name] ?? "";
  showCount();
  byId("filters").showModal();
}

function showCount() {
  const { videos } = library;
  const undated = (chosen.since || chosen.until) && videos.filter((video) => !video.recorded_at).length;
  const leftOut = undated ? ` ${counted(undated, "has", "have")} no recording date.` : "";
  fill(
    byId("filters-count"),
    `${videos.filter(passesFilters).length} of ${counted(videos.length, "video")}.${leftOut}`,
  );
}

function drawChips() {
  const chip = ([name, value]) => {
    const label = describeFilter([name, value]);
    const properties = { type: "button", className: "chip removable", ariaLabel: `Drop the filter ${label}` };
    return element(
      "button",
      { ...properties, title: value, onclick: () => setFilters({ [name]: "" }) },
      text("", label),
    );
  };
  for (const place of document.querySelectorAll("[data-filters]")) {
    fill(place, button("chip", "Filters", openFilters), Object.entries(chosen).map(chip));
  }
}

form.addEventListener("change", () => setFilters(Object.fromEntries(new FormData(form))));
form.addEventListener("reset", () => setFilters({ folder: "", tag: "", since: "", until: "" }));
on("filters", showCount);
drawChips();

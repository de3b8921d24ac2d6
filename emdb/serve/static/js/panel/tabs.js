// Which pane is shown. On a phone the tiles, the transcript and the summary are panes too.

import { byId } from "../base/dom.js";
import { announce, on } from "../base/events.js";
import { inTab } from "../base/storage.js";
import { library } from "../library/videos.js";

const narrow = matchMedia("(width < 900px)");
const tabs = [...byId("tabs").children];
const chosen = inTab.read("tabs", {}); // by view
let hasJobs = false;

export const currentTab = () => document.body.dataset.tab;

export function chooseTab(name) {
  chosen[document.body.dataset.view] = name;
  draw();
}

export function offerJobs(areThere) {
  if (hasJobs === areThere) return;
  hasJobs = areThere;
  draw();
}

function draw() {
  const { view } = document.body.dataset;
  const mayAsk = library.videos.length > 0;
  const besidePlayer = narrow.matches && view === "video";
  const offered = {
    library: narrow.matches && view === "library",
    ask: mayAsk,
    search: mayAsk,
    episodes: view === "video",
    transcript: besidePlayer,
    outline: besidePlayer,
    jobs: hasJobs,
  };
  const names = ["library", "video"].includes(view) ? Object.keys(offered).filter((name) => offered[name]) : [];
  const shown = names.includes(chosen[view]) ? chosen[view] : (names[0] ?? "none");
  for (const tab of tabs) {
    const name = tab.getAttribute("aria-controls");
    Object.assign(tab, {
      hidden: !offered[name],
      ariaSelected: String(name === shown),
      tabIndex: name === shown ? 0 : -1,
    });
  }
  inTab.write("tabs", chosen);
  if (shown === currentTab()) return;
  document.body.dataset.tab = shown;
  announce("tab", shown);
}

for (const tab of tabs) tab.addEventListener("click", () => chooseTab(tab.getAttribute("aria-controls")));
byId("tabs").addEventListener("keydown", ({ key, target }) => {
  const step = { ArrowLeft: -1, ArrowRight: 1 }[key];
  const shown = tabs.filter((tab) => !tab.hidden);
  const next = step && shown.at((shown.indexOf(target) + step) % shown.length);
  next?.focus();
  next?.click();
});
addEventListener("keydown", (event) => {
  if (event.key !== "/" || event.target.matches("textarea, select, input:not([type=radio], [type=checkbox])")) return;
  event.preventDefault();
  if (currentTab() !== "search") chooseTab("ask");
  byId(currentTab() === "search" ? "search-text" : "question").select();
  byId(currentTab() === "search" ? "search-text" : "question").focus();
});
narrow.addEventListener("change", draw);
on("library", draw);
on("view", ({ view, isFirst, pane }) => {
  if (view === "video" && !isFirst) chosen.video = pane === "search" ? "search" : "ask";
  draw();
});

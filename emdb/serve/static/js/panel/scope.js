// Whether a pane works on the open video or on all. Opening one of the pane's results keeps the scope.

import { byId } from "../base/dom.js";
import { on } from "../base/events.js";
import { inTab } from "../base/storage.js";
import { activeFilters } from "../library/filters.js";

export class Scope {
  #pane;
  #open; // the video in the player

  /** `onChange` is told whether it was the user who chose. */
  constructor(pane, onChange) {
    this.#pane = byId(pane);
    const key = `scope:${pane}`;
    const set = (scope, isChosen) => {
      this.#pane.dataset.scope = scope;
      this.#pane.querySelector(`.scope [value=${scope}]`).checked = true;
      inTab.write(key, [scope, this.#open?.video_id]);
      onChange(isChosen);
    };
    this.#pane.querySelector(".scope").addEventListener("change", ({ target }) => set(target.value, true));
    on("view", ({ video, isFirst, pane: origin }) => {
      const [last, lastVideoId] = inTab.read(key, ["all"]);
      const stays = origin === pane || (isFirst && lastVideoId === video?.video_id);
      this.#open = video;
      set(!video ? "all" : stays ? last : "video", false);
    });
    on("filters", () => this.video || onChange(true));
  }

  get video() {
    return this.#pane.dataset.scope === "video" ? this.#open : undefined;
  }

  /** The scope as fields of an API request. */
  get filters() {
    return this.video ? { video: this.video.video_id } : activeFilters();
  }

  get label() {
    if (this.video) return "this video";
    return Object.keys(activeFilters()).length ? "the filtered videos" : "all videos";
  }
}

// Who speaks in the open video, and the dialog that names them.

import { post, videoUrl } from "../base/api.js";
import { byId, element, fill, notice, onSubmit, text } from "../base/dom.js";
import { announce } from "../base/events.js";
import { formatTime } from "../base/format.js";
import { momentHash } from "../base/routes.js";

const dialog = byId("speakers");
let videoId;
let speakers = [];

/** Returns whether the lines need their speakers' names: not where one unnamed voice says them all. */
export function showSpeakers(video, speech) {
  videoId = video.video_id;
  const spoken = Map.groupBy(
    speech.filter((cue) => cue.speaker),
    (cue) => cue.speaker,
  );
  speakers = [...spoken].map(([name, cues]) => ({
    name,
    seconds: cues.reduce((sum, cue) => sum + lengthS(cue), 0),
    longest: cues.reduce((best, cue) => (lengthS(cue) > lengthS(best) ? cue : best)),
  }));
  byId("open-speakers").hidden = !speakers.length;
  if (dialog.open) drawRows();
  return speakers.length > 1 || !/^Speaker \d+$/.test(speakers[0]?.name);
}

const lengthS = (cue) => cue.end_s - cue.start_s;

/** What is being typed in another row is kept. */
function drawRows() {
  const list = byId("speaker-rows");
  const typed = new Map([...list.children].map((form) => [form.dataset.speaker, form.elements.name.value]));
  const focused = [...list.children].findIndex((form) => form.contains(document.activeElement));
  fill(
    list,
    speakers.map((speaker) => rowOf(speaker, typed.get(speaker.name))),
  );
  list.children[focused]?.elements.name.focus();
}

function rowOf({ name, seconds, longest }, typed = name) {
  const field = { name: "name", value: typed, ariaLabel: `Name of ${name}`, autocomplete: "off", required: true };
  const sample = { href: momentHash(videoId, longest.start_s), className: "muted small gist", dir: "auto" };
  const form = element(
    "form",
    {},
    element(
      "div",
      { className: "row" },
      element("input", field),
      text("muted small time", formatTime(seconds)),
      element("button", { className: "small" }, "Rename"),
    ),
    element("a", sample, longest.text),
  );
  form.dataset.speaker = name;
  onSubmit(form, (given) => rename(name, given.name));
  return form;
}

async function rename(old, name) {
  fill(byId("speakers-error"));
  try {
    await post(videoUrl(videoId, "speakers"), { old, new: name });
    announce("built");
  } catch (error) {
    fill(byId("speakers-error"), notice("error", error.message));
  }
}

byId("open-speakers").addEventListener("click", () => {
  fill(byId("speakers-error"));
  fill(byId("speaker-rows"));
  drawRows();
  dialog.showModal();
});

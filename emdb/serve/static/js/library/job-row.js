// One job: how far it is, what became of each file, and what can be done about it.

import { get, post, remove } from "../base/api.js";
import {
  button,
  confirmed,
  element,
  fill,
  fold,
  notice,
  quietButton,
  redraw,
  reporting,
  row,
  text,
} from "../base/dom.js";
import { baseName, counted, formatTime } from "../base/format.js";
import { momentHash } from "../base/routes.js";

const PROBLEMS_SHOWN = 5; // the rest are in the list of files
const OUTCOMES = {
  ingested: ["Added", "good"],
  updated: ["Updated", "good"],
  moved: ["Moved", ""],
  duplicate: ["Duplicate", ""],
  unchanged: ["Unchanged", ""],
  stopped: ["Stopped", "warning"],
  failed: ["Failed", "error"],
};
const STAGE_NAMES = { preview: "a quick look", frames: "pictures", change: "episodes", text: "screen text" };
const KIND_NAMES = { summary: "Summary of ", remember: "Memories of ", extract: "Table of ", ingest: "" };

export const isActive = (job) => job.status !== "finished";
export const isResumable = (job) => !isActive(job) && (job.stopped || job.error !== null);
export const problemCount = ({ error, counts }) => Number(error !== null) + (counts.failed ?? 0);

const fileCount = (job) => Object.values(job.counts).reduce((sum, count) => sum + count, 0);

export function setFraction(bar, fraction) {
  if (fraction > 0 && Number.isFinite(fraction)) bar.value = fraction;
  else bar.removeAttribute("value");
}

export class JobRow {
  #head = row();
  #bar = element("progress", { ariaLabel: "Progress" });
  #doing = text("muted small", "", "p");
  #tally = element("div", { className: "chips" });
  #troubles = element("div", { className: "stack" });
  #files = element("ul", { className: "files" });
  #fold = fold("Each file", () => this.#files);
  #actions = row();
  #node = element(
    "article",
    { className: "job" },
    this.#head,
    this.#bar,
    this.#doing,
    this.#tally,
    this.#troubles,
    this.#fold,
    this.#actions,
  );
  #job;
  #results = [];
  #fetched;
  #onChange;

  constructor(onChange) {
    this.#onChange = onChange;
    this.#fold.addEventListener("toggle", () => this.#fetchResults());
  }

  show(job, isSeen) {
    this.#job = job;
    this.#draw();
    if (isSeen) this.#fetchResults();
    return this.#node;
  }

  /** A large folder's results are long, so while it runs they are fetched only on a new problem or if shown. */
  async #fetchResults() {
    const job = this.#job;
    const state = JSON.stringify([job.status, problemCount(job), (this.#fold.open || !isActive(job)) && job.counts]);
    if (!fileCount(job) || state === this.#fetched) return;
    this.#fetched = state;
    const whole = await get(`/api/jobs/${job.job_id}`).catch(() => (this.#fetched = null));
    if (!whole || state !== this.#fetched) return;
    this.#results = whole.error ? whole.results.slice(0, -1) : whole.results;
    fill(this.#files, this.#results.map(fileLine));
    this.#draw();
  }

  #draw() {
    const job = this.#job;
    const [only] = this.#results.length === 1 && this.#results[0].path === job.path ? this.#results : [];
    const [status, tone] = statusOf(job, only);
    const name = KIND_NAMES[job.kind] + baseName(job.path);
    redraw(this.#head, [name, status], () => [
      element("b", { title: job.path }, name),
      job.source === "watch" && text("badge", "Watched"),
      element("span", { className: `badge ${tone}`, role: "status" }, status),
    ]);
    this.#bar.hidden = job.status !== "running";
    const { done_s = 0, duration_s, file_number = 1, file_count = 1 } = job.progress ?? {};
    setFraction(this.#bar, (file_number - 1 + (duration_s ? done_s / duration_s : 0)) / file_count);
    fill(
      this.#doing,
      job.status === "running" ? activity(job) : only && !troublesOf(only).length && explanation(only),
    );

    const isFolder = !only && (fileCount(job) > 1 || this.#results.length > 0);
    const tally = Object.entries(OUTCOMES).filter(([outcome]) => isFolder && job.counts[outcome]);
    redraw(this.#tally, [tally, job.counts], () =>
      tally.map(([outcome, [label, own]]) => text(`badge ${own}`, `${job.counts[outcome]} ${label.toLowerCase()}`)),
    );
    this.#fold.hidden = !isFolder;

    const troubles = [job.error && ["error", job.error], ...this.#results.flatMap(troublesOf)].filter(Boolean);
    redraw(this.#troubles, troubles, () => [
      troubles.slice(0, PROBLEMS_SHOWN).map(([kind, message]) => notice(kind, message)),
      troubles.length > PROBLEMS_SHOWN &&
        text("muted small", `And ${troubles.length - PROBLEMS_SHOWN} more, under “Each file”.`),
    ]);
    const videoId = only?.video?.video_id ?? job.video_id;
    redraw(this.#actions, [job.status, job.stopped, job.error, videoId], () => this.#buttons(videoId));
  }

  #buttons(videoId) {
    const job = this.#job;
    const url = `/api/jobs/${job.job_id}`;
    const changing = (act) => reporting(async () => (await act(), this.#onChange()));
    if (isActive(job))
      return [
        !job.stopped &&
          button(
            "small",
            "Stop",
            changing(() => post(`${url}/stop`)),
          ),
      ];
    const holdsCopy = isResumable(job) && job.source === "upload" && !videoId;
    const mayRetry = job.error || (job.counts.failed && job.source !== "upload");
    const dismiss = async () => {
      const loss = "The uploaded copy is deleted, unless part of it has been read into the library.";
      if (!holdsCopy || (await confirmed(`Discard “${baseName(job.path)}”?`, loss, "Discard"))) await remove(url);
    };
    return [
      (job.stopped || mayRetry) &&
        button(
          "small",
          job.stopped ? "Resume" : "Try again",
          changing(() => post(`${url}/resume`)),
        ),
      job.kind === "extract" && element("a", { className: "link small", href: `#/extract/${job.job_id}` }, "Rows"),
      videoId && element("a", { className: "link small", href: momentHash(videoId) }, "Open"),
      quietButton(holdsCopy ? "Discard" : "Dismiss", changing(dismiss)),
    ];
  }
}

function statusOf(job, only) {
  const { file_number, file_count } = job.progress ?? {};
  if (job.status === "queued") return ["Waiting", ""];
  if (isActive(job) && job.stopped) return ["Stopping", ""];
  if (isActive(job))
    return [file_count > 1 ? `${file_number} of ${file_count}` : job.kind === "ingest" ? "Reading" : "Writing", "busy"];
  if (job.error) return OUTCOMES.failed;
  if (job.stopped) return OUTCOMES.stopped;
  if (only) return only.video || only.error ? OUTCOMES[only.outcome] : ["Removed meanwhile", ""];
  return [fileCount(job) > 1 ? counted(fileCount(job), "file") : "Done", ""];
}

function activity({ progress, path }) {
  if (!progress?.done_s) return "Starting. Models load first, and download on their first use.";
  const reached = formatTime(progress.done_s) + (progress.duration_s ? ` of ${formatTime(progress.duration_s)}` : "");
  const stages = progress.stages?.map((stage) => STAGE_NAMES[stage] ?? stage).join(", ");
  return [progress.path !== path && baseName(progress.path), reached, stages].filter(Boolean).join(" · ");
}

function explanation({ outcome, video }) {
  if (outcome === "duplicate" && video) return `Already in the library, as ${baseName(video.path)}.`;
  return { unchanged: "Already in the library.", moved: "The same video, in a new place." }[outcome];
}

function troublesOf({ path, outcome, error, video }) {
  const warnings = video && outcome !== "unchanged" ? video.warnings : [];
  return [
    error && ["error", error.replace(path, () => baseName(path))],
    ...warnings.map(({ message }) => ["warning", `${baseName(path)}: ${message}`]),
  ].filter(Boolean);
}

function fileLine(result) {
  const [label, tone] = OUTCOMES[result.outcome];
  const properties = result.video ? { href: momentHash(result.video.video_id), className: "link" } : {};
  const name = element(result.video ? "a" : "span", { ...properties, title: result.path }, baseName(result.path));
  const note =
    troublesOf(result)
      .map(([, message]) => message)
      .join(" ") || explanation(result);
  return element("li", {}, name, text(`badge ${tone}`, label), note && text("muted", note, "p"));
}

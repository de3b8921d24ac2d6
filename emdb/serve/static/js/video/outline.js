// The summary and the chapters, and building them.

import { post } from "../base/api.js";
import {
  button,
  byId,
  element,
  fill,
  notice,
  quietButton,
  redraw,
  reporting,
  row,
  skeleton,
  text,
} from "../base/dom.js";
import { announce, on } from "../base/events.js";
import { formatTime } from "../base/format.js";
import { momentHash } from "../base/routes.js";
import { startJob } from "../library/editing.js";
import { isActive, setFraction } from "../library/job-row.js";
import { jobsOn, poll } from "../library/jobs.js";
import { SyncedList } from "./synced-list.js";

const SHORT_SUMMARY_CHARS = 120;

const following = new SyncedList(byId("outline-scroller"));
let video;
let data;
let jobStates;

/** `loaded` is undefined while it loads. */
export function showOutline(wanted, loaded) {
  [video, data] = [wanted, loaded];
  const { summary, chapters = [] } = data ?? {};
  redraw(byId("summary"), [Boolean(data), summary], () => [data ? summary && foldedSummary(summary) : skeleton()]);
  redraw(byId("chapter-list"), [video.video_id, chapters], () => {
    const lines = chapters.map((chapter) => ({ ...chapter, node: chapterLine(chapter) }));
    queueMicrotask(() => (following.lines = lines));
    return lines.map((line) => element("li", {}, line.node));
  });
  drawOffer();
}

export const showChapterAt = (timeS) => following.showTime(timeS);

const timedLine = ({ start_s }, content) =>
  element("a", { href: momentHash(video.video_id, start_s) }, text("time", formatTime(start_s)), content);

/** The summary starts collapsed, since it stays fixed above the scrolling chapters. */
function foldedSummary(summary) {
  if (summary.length <= SHORT_SUMMARY_CHARS) return text("", summary, "p");
  const words = text("gist", summary, "p");
  return [words, quietButton("More", ({ target }) => fill(target, words.classList.toggle("gist") ? "More" : "Less"))];
}

function chapterLine(chapter) {
  const account = chapter.summary !== chapter.title && chapter.summary;
  return timedLine(
    chapter,
    element("div", {}, chapter.title && text("", chapter.title, "b"), account && text("gist muted", account, "p")),
  );
}

function drawOffer() {
  const why = "None yet. Writing them takes a while, and goes on if you leave.";
  drawBuilder(byId("build-summary"), video, "summary", data && !data.summary && ["Write summary and chapters", why]);
}

/** Shows the video's job of this kind while it runs, and else the `offer`: a button's label, and its reason. */
export function drawBuilder(node, video, kind, offer) {
  const job = jobsOn(video).findLast((candidate) => candidate.kind === kind);
  redraw(node, [video.video_id, offer, job?.job_id, job?.status, job?.stopped], () => {
    if (job && isActive(job)) {
      const doing = job.stopped ? "Stopping" : job.status === "queued" ? "Waiting its turn" : "Writing";
      const stop = quietButton(
        "Stop",
        reporting(() => post(`/api/jobs/${job.job_id}/stop`).then(poll)),
      );
      return [row(text("doing muted", doing), stop), element("progress", { ariaLabel: doing })];
    }
    if (!offer) return [];
    const start = button(
      kind === "summary" ? "primary" : "small",
      offer[0],
      reporting(() => startJob(video, kind)),
    );
    return [job?.error ? notice("error", job.error) : text("muted", offer[1], "p"), start];
  });
  const bar = node.querySelector("progress");
  if (bar) setFraction(bar, job.progress?.done_s / job.progress?.duration_s);
}

on("jobs", () => {
  if (!video) return;
  const states = JSON.stringify(
    jobsOn(video)
      .filter((job) => !isActive(job))
      .map((job) => job.job_id),
  );
  if (states !== (jobStates ?? "[]")) announce("built");
  jobStates = states;
  drawOffer();
});

// Polls the server's jobs, which also shows whether the server is reachable.

import { get, remove } from "../base/api.js";
import { arrange, byId, element, fill, quietButton, reporting, toast } from "../base/dom.js";
import { announce, on } from "../base/events.js";
import { baseName } from "../base/format.js";
import { inBrowser } from "../base/storage.js";
import { chooseTab, currentTab, offerJobs } from "../panel/tabs.js";
import { problemCount, isActive, isResumable, JobRow } from "./job-row.js";
import { library } from "./videos.js";

const BUSY_POLL_MS = 700;
const IDLE_POLL_MS = 3000; // for a watched folder, another tab, or a server that has gone

const rows = new Map(); // by job id
const uploads = new Set(); // rows of files that are not jobs yet
let jobs = null;
let timer;
let [asked, answered] = [0, 0];

export const jobsOn = (video) => (jobs ?? []).filter((job) => job.video_id === video.video_id);

export const jobNumbered = (jobId) => jobs?.find((job) => job.job_id === jobId);

export const isBeingRead = (video) =>
  (jobs ?? []).some((job) => job.kind === "ingest" && isActive(job) && video.path.startsWith(job.path));

export function showUpload(node, isShown) {
  uploads[isShown ? "add" : "delete"](node);
  draw();
}

export async function poll() {
  const turn = ++asked;
  const listed = await get("/api/jobs").catch((error) => error);
  if (turn < answered) return;
  answered = turn;
  const [wasOffline, isOffline] = [!byId("offline").hidden, listed instanceof Error];
  byId("offline").hidden = !isOffline;
  if (isOffline) fill(byId("offline"), `${listed.message} This page goes on by itself once it can.`);
  else if (JSON.stringify(listed) !== JSON.stringify(jobs)) update(listed);
  if (wasOffline && !isOffline) announce("reconnected");
  clearTimeout(timer);
  if (!document.hidden) timer = setTimeout(poll, jobs?.some(isActive) && !isOffline ? BUSY_POLL_MS : IDLE_POLL_MS);
}

function update(listed) {
  const before = jobs;
  jobs = listed;
  draw();
  announce("jobs");
  const milestones = (some) =>
    JSON.stringify(some.map((job) => [job.job_id, job.status, job.counts, job.progress?.path]));
  if (before && milestones(before) !== milestones(jobs)) announce("library-changed");

  const key = `told:${library.database}`;
  const told = inBrowser.read(key, {});
  const unannounced = jobs.filter((job) => problemCount(job) > (told[job.job_id] ?? 0));
  inBrowser.write(key, Object.fromEntries(jobs.map((job) => [job.job_id, problemCount(job)])));
  const isReading = jobs.some((job) => isActive(job) && job.kind === "ingest");
  if (!before && (unannounced.length || isReading) && document.body.dataset.view === "library") chooseTab("jobs");
  if (unannounced.length && currentTab() !== "jobs") {
    toast(`“${baseName(unannounced[0].path)}” needs a look.`, quietButton("Show", showJobs));
  }
}

export function showJobs() {
  if (!["library", "video"].includes(document.body.dataset.view)) byId("to-library").click();
  chooseTab("jobs");
  byId("job-list").scrollTo({ top: 0 });
}

function draw() {
  const all = jobs ?? [];
  const [active, finished] = [all.filter(isActive), all.filter((job) => !isActive(job)).reverse()];
  for (const jobId of rows.keys()) if (!all.some((job) => job.job_id === jobId)) rows.delete(jobId);
  const rowOf = (job) => {
    if (!rows.has(job.job_id)) rows.set(job.job_id, new JobRow(poll));
    return rows.get(job.job_id).show(job, currentTab() === "jobs");
  };
  arrange(byId("job-list"), [...uploads, ...active.map(rowOf), ...finished.map(rowOf)]);
  const [busy, withProblems] = [
    active.length + [...uploads].filter((node) => node.querySelector("progress")).length,
    all.filter(problemCount).length,
  ];
  const badge = element("span", { className: `badge ${busy ? "busy" : "warning"}` }, String(busy || withProblems));
  fill(byId("jobs-count"), (busy || withProblems) && badge);
  byId("clear-jobs").hidden = !finished.some((job) => !isResumable(job));
  document.body.classList.toggle("reading", busy > 0);
  offerJobs(all.length + uploads.size > 0);
}

async function clearFinished() {
  for (const job of jobs) if (!isActive(job) && !isResumable(job)) await remove(`/api/jobs/${job.job_id}`);
  await poll();
}

byId("clear-jobs").addEventListener("click", reporting(clearFinished));
document.addEventListener("visibilitychange", () => document.hidden || poll());
on("tab", (tab) => tab === "jobs" && draw());

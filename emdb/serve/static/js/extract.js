// Tables out of videos. The server reads them in a job, and the rows show as they come.

import { get, post, send } from "./base/api.js";
import { byId, emptyState, fill, notice, onSubmit, reporting, skeleton, toast } from "./base/dom.js";
import { download } from "./base/download.js";
import { on } from "./base/events.js";
import { baseName, counted, formatTime } from "./base/format.js";
import { currentRoute } from "./base/routes.js";
import { inTab } from "./base/storage.js";
import { exampleChips, table } from "./base/table.js";
import { activeFilters } from "./library/filters.js";
import { isActive, isResumable, setFraction } from "./library/job-row.js";
import { jobNumbered, poll } from "./library/jobs.js";
import { byName, library, nameOf } from "./library/videos.js";

const EXAMPLES = {
  "Action items": "task, owner, due",
  Decisions: "decision, reason",
  Commands: "command, purpose",
  Vehicles: "vehicle, colour, direction",
};

const form = byId("extract-form");
const saveForm = byId("view-form");
const area = byId("extract-result");
let jobId; // of the table that is shown
let shown; // { state, request }: how far the job was when its rows were fetched, and what it asked for
let isFetching = false;

async function start(request) {
  const job = await (await post("/api/extract", request)).json();
  await poll();
  location.hash = `#/extract/${job.job_id}`;
  open(job.job_id);
}

function open(wanted) {
  if (wanted !== jobId) {
    [jobId, shown] = [wanted, undefined];
    inTab.write("extraction", jobId);
    fill(area, skeleton());
    fill(byId("extract-count"));
  }
  draw();
}

function draw() {
  if (document.body.dataset.view !== "extract") return;
  const job = jobNumbered(jobId);
  const isRunning = Boolean(job && isActive(job));
  const { done_s = 0, duration_s, file_number = 1, file_count = 1, path } = job?.progress ?? {};
  byId("extract-progress").hidden = !isRunning;
  setFraction(byId("extract-bar"), (file_number - 1 + (duration_s ? done_s / duration_s : 0)) / file_count);
  const reached = path ? `${baseName(path)}: ${formatTime(done_s)} of ${formatTime(duration_s)}` : "Starting";
  fill(byId("extract-doing"), job?.stopped ? "Stopping" : job?.status === "queued" ? "Waiting its turn" : reached);
  byId("extract-resume").hidden = !(job && isResumable(job));
  saveForm.hidden = byId("extract-csv").hidden = !(job && shown?.request);
  fill(byId("extract-failure"), job?.error && notice("error", job.error));
  if (job) return void fetchRows(job);
  fill(byId("extract-count"));
  fill(area, emptyState("Name the columns that you want", "Each row comes with its moment and the words behind it."));
}

/** One request at a time, since a large library's rows take a while to gather. */
async function fetchRows(job) {
  const state = JSON.stringify([job.job_id, job.status, job.progress, library.videos.length]);
  if (isFetching || state === shown?.state) return;
  isFetching = true;
  const reply = await get(`/api/extract/${job.job_id}`).catch((error) => error);
  isFetching = false;
  if (job.job_id === jobId) {
    if (!shown && !form.fields.value) form.fields.value = reply.request?.fields ?? "";
    shown = { state, request: reply.request };
    if (reply instanceof Error) fill(area, notice("error", reply.message));
    else drawRows(job, reply);
  }
  draw();
}

function drawRows(job, { columns, rows, row_count, request }) {
  const isWhole = !isActive(job) && !isResumable(job);
  const part = rows.length < row_count ? `First ${rows.length.toLocaleString("en")} of ` : "";
  const saved = isWhole && request.save ? `, saved as ${request.save.toLowerCase()}` : "";
  fill(byId("extract-count"), part + counted(row_count, "row") + (isWhole ? saved : " so far"));
  const none = isWhole
    ? emptyState("No rows", "The videos give none with these fields.")
    : emptyState("No rows yet", isActive(job) ? "Reading goes on if you leave this page." : "Resume to read on.");
  fill(area, rows.length ? table(columns, rows, formatTime) : none);
}

function listVideos() {
  const chosen = form.video.value;
  const videos = library.videos.toSorted((one, other) => byName(nameOf(one), nameOf(other)));
  const options = videos.map((video) => new Option(nameOf(video), video.video_id, false, video.video_id === chosen));
  fill(form.video, new Option("All videos", ""), options);
}

fill(byId("extract-examples"), exampleChips(EXAMPLES, form.fields));
onSubmit(form, async ({ fields, video }) => {
  fill(byId("extract-error"));
  await start({ fields, ...(video ? { video } : activeFilters()) }).catch((error) =>
    fill(byId("extract-error"), notice("error", error.message)),
  );
});
onSubmit(saveForm, ({ save }) => start({ ...shown.request, save }).catch((error) => toast(error.message)));
for (const action of ["stop", "resume"]) {
  const act = () => post(`/api/jobs/${jobId}/${action}`).then(poll);
  byId(`extract-${action}`).addEventListener("click", reporting(act));
}
byId("extract-csv").addEventListener("click", ({ target }) => {
  download(() => send(`/api/extract/${jobId}?format=csv`), "rows.csv", target, "Saving…");
});
form.video.addEventListener("change", () => (byId("extract-filters").hidden = Boolean(form.video.value)));
on("library", listVideos);
on("jobs", draw);
on("view", ({ view }) => view === "extract" && open(currentRoute().jobId ?? jobId ?? inTab.read("extraction")));

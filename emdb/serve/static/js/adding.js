// Adding videos by path, by choosing files or by dropping them, and the progress of each.

import { get, post, upload } from "./api.js";
import { byId, element, fill, notice, onSubmit, quietButton, text } from "./dom.js";
import { counted, formatTime } from "./format.js";
import { momentHash } from "./routes.js";

const POLL_MS = 700;
const RETRY_MS = 3000;

const rows = new Map(); // by job id, until the job finishes
let maxUploadBytes = Infinity;
let pollTimer;
let onLibraryChange;

const baseName = (path) => path.split(/[\\/]/).findLast(Boolean) ?? path;
const uploadLimit = () => `${maxUploadBytes / 2 ** 30} GiB`;

class JobRow {
  constructor(name) {
    this.name = text("", name, "b");
    this.status = text("muted time", "");
    this.bar = element("progress", { ariaLabel: name });
    this.head = element("div", { className: "row" }, this.name, this.status);
    this.node = element("div", { className: "job" }, this.head, this.bar);
    byId("jobs").append(this.node);
  }

  show(status, fraction) {
    fill(this.status, status);
    if (Number.isFinite(fraction)) this.bar.value = fraction;
    else this.bar.removeAttribute("value");
  }

  follow({ status, progress, results }) {
    if (status === "finished") return this.finish(results);
    if (!progress) return this.show(status === "queued" ? "Waiting its turn" : "Starting");
    const { path, done_s, duration_s } = progress;
    fill(this.name, baseName(path));
    if (!done_s) return this.show("Loading models");
    const total = duration_s ? ` of ${formatTime(duration_s)}` : "";
    this.show(`Read ${formatTime(done_s)}${total}`, done_s / duration_s);
  }

  finish(results) {
    const read = results.filter((result) => result.outcome !== "failed" && result.video);
    const none = results.some((result) => result.outcome !== "failed") ? "Forgotten meanwhile" : "Not added";
    const [only] = read.length === 1 ? read : [];
    const added = only?.outcome === "unchanged" ? "Already in the library" : "Added";
    this.status.role = "status";
    fill(this.status, !read.length ? none : only ? added : `${counted(read.length, "video")} ready`);
    const dismiss = () => this.node.remove();
    const open = only && element("a", { href: momentHash(only.video.video_id) }, "Open");
    fill(this.head, this.name, this.status, open, quietButton("Dismiss", dismiss));
    const errors = results.filter((result) => result.error).map((result) => notice("error", result.error));
    fill(this.node, this.head, errors);
    if (!errors.length) addEventListener("hashchange", dismiss, { once: true });
  }
}

async function poll() {
  let waitMs = POLL_MS;
  try {
    const { jobs, max_upload_bytes } = await get("/api/ingest");
    maxUploadBytes = max_upload_bytes;
    fill(byId("upload-limit"), `, up to ${uploadLimit()} each`);
    for (const job of jobs) update(job);
  } catch {
    for (const row of rows.values()) row.show("Waiting for the server");
    waitMs = RETRY_MS;
  }
  clearTimeout(pollTimer);
  if (rows.size) pollTimer = setTimeout(poll, waitMs);
}

function update(job) {
  const finished = job.status === "finished";
  if (!finished && !rows.has(job.job_id)) rows.set(job.job_id, new JobRow(baseName(job.path)));
  const row = rows.get(job.job_id);
  if (!row) return;
  row.follow(job);
  if (finished) rows.delete(job.job_id);
  if (finished || job.progress?.path !== row.reading) onLibraryChange();
  row.reading = job.progress?.path;
}

async function start(row, submit) {
  try {
    const job = await submit();
    rows.get(job.job_id)?.node.remove(); // a poll may have seen the job first
    rows.set(job.job_id, row);
    poll();
  } catch (error) {
    row.finish([{ outcome: "failed", error: error.message }]);
  }
}

function addPath({ path }) {
  byId("add").close();
  byId("path-form").reset();
  const unquoted = path.trim().replace(/^(["'])(.*)\1$/, "$2"); // as file managers copy it
  start(new JobRow(baseName(unquoted)), async () => (await post("/api/ingest", { path: unquoted })).json());
}

/** One at a time, which leaves the browser's few connections free for playback. */
async function addFiles(files) {
  byId("add").close();
  for (const [file, row] of files.map((file) => [file, new JobRow(file.name)])) {
    await start(row, () => {
      if (file.size > maxUploadBytes) throw new Error(`It is over ${uploadLimit()}. Add it by its path instead.`);
      return upload(file, (fraction) => row.show("Copying", fraction));
    });
  }
}

export function setUpAdding(onChange) {
  onLibraryChange = onChange;
  for (const button of document.querySelectorAll("[data-opens-add]")) {
    button.addEventListener("click", () => byId("add").showModal());
  }
  onSubmit(byId("path-form"), addPath);
  byId("files").addEventListener("change", ({ target }) => {
    addFiles([...target.files]);
    target.value = "";
  });

  let draggingOwnImage = false; // browsers offer a dragged thumbnail as a file too
  addEventListener("dragstart", () => (draggingOwnImage = true));
  addEventListener("dragend", () => (draggingOwnImage = false));
  for (const type of ["dragover", "dragleave", "drop"]) {
    addEventListener(type, (event) => {
      if (draggingOwnImage || !event.dataTransfer.types.includes("Files")) return;
      event.preventDefault();
      document.body.classList.toggle("dropping", type === "dragover");
      if (type === "drop") addFiles([...event.dataTransfer.files]);
    });
  }
  poll();
}

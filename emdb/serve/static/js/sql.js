// The SQL console.

import { post } from "./base/api.js";
import { byId, emptyState, fill, notice, onSubmit, skeleton } from "./base/dom.js";
import { download } from "./base/download.js";
import { counted } from "./base/format.js";
import { inBrowser, inTab } from "./base/storage.js";
import { exampleChips, table } from "./base/table.js";

const EXAMPLES = {
  Videos: "SELECT video_id, duration_s, width, height, status\nFROM videos\nORDER BY duration_s DESC",
  "Commonest objects":
    "SELECT label, count(*) AS sightings, count(DISTINCT video_id) AS videos\nFROM detections\n" +
    "GROUP BY label\nORDER BY sightings DESC",
  "Sharpest changes":
    "SELECT video_id, time_s, round(change_score, 1) AS change_score\nFROM frames\n" +
    "ORDER BY frames.change_score DESC\nLIMIT 20",
  "Longest episodes":
    "SELECT video_id, start_s, end_s, end_s - start_s AS length_s\nFROM episodes\n" +
    "WHERE parent_id IS NULL\nORDER BY length_s DESC\nLIMIT 20",
  "Find a word": "SELECT video_id, start_s, text\nFROM speech\nWHERE text ILIKE '%the%'\nORDER BY video_id, start_s",
  "Past answers": "SELECT asked_at, video_id, question, answer\nFROM answers\nORDER BY asked_at DESC",
  "Views and columns":
    "SELECT table_name AS view, string_agg(column_name, ', ' ORDER BY ordinal_position) AS columns\n" +
    "FROM information_schema.columns\nWHERE table_schema = 'main'\nGROUP BY ALL\nORDER BY view",
};

const form = byId("sql-form");
let request;
let shownQuery;

async function run({ query }) {
  request?.abort();
  const { signal } = (request = new AbortController());
  keep();
  byId("save-csv").hidden = true;
  fill(byId("sql-count"), "Running…");
  fill(byId("sql-result"), skeleton());
  try {
    const response = await post("/api/sql", { query }, signal);
    const { columns, rows, row_count } = JSON.parse(await response.text(), keepLongIntegers);
    shownQuery = query;
    byId("save-csv").hidden = false;
    const part = rows.length < row_count ? `First ${rows.length.toLocaleString("en")} of ` : "";
    fill(byId("sql-count"), part + counted(row_count, "row"));
    fill(
      byId("sql-result"),
      rows.length ? table(columns, rows) : emptyState("No rows", "The query ran, and nothing matched."),
    );
  } catch (error) {
    if (signal.aborted) return;
    fill(byId("sql-count"));
    fill(byId("sql-result"), notice("error", error.message));
  }
}

/** A JavaScript number would silently round an integer past 2^53. */
function keepLongIntegers(_, value, context) {
  return Number.isInteger(value) && !Number.isSafeInteger(value) ? (context?.source ?? value) : value;
}

/** Each tab has its own query, and a new tab starts from the latest. */
function keep() {
  for (const keeper of [inTab, inBrowser]) keeper.write("sql", form.query.value);
}

fill(byId("examples"), exampleChips(EXAMPLES, form.query));
form.query.value = inTab.read("sql", inBrowser.read("sql", EXAMPLES.Videos));
fill(
  byId("sql-result"),
  emptyState("Run a query, or pick an example", "A time beside a video_id links to its moment."),
);
onSubmit(form, run);
form.query.addEventListener("input", keep);
form.query.addEventListener("keydown", (event) => {
  if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) form.requestSubmit();
});
byId("save-csv").addEventListener("click", ({ target }) => {
  download(() => post("/api/sql", { query: shownQuery, format: "csv" }), "emdb.csv", target, "Saving…");
});

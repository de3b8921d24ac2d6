// The SQL console.

import { post } from "./base/api.js";
import { byId, element, emptyState, fill, notice, onSubmit, skeleton, text } from "./base/dom.js";
import { download } from "./base/download.js";
import { counted } from "./base/format.js";
import { inBrowser, inTab } from "./base/storage.js";
import { momentHash } from "./base/routes.js";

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
const TIME_COLUMNS = ["time_s", "start_s", "end_s"];
const TIMESTAMP = /^(\d{4}-\d\d-\d\d)T(\d\d:\d\d:\d\d)(?:\.\d+)?([+-]\d\d:\d\d)?$/;
const SHORT_CHARS = 40; // a cell up to this long stays on one line
const LONG_CHARS = 200; // past this it is cut, until it is chosen
const ROUNDED = new Intl.NumberFormat("en", {
  maximumFractionDigits: 4,
  maximumSignificantDigits: 4,
  roundingPriority: "morePrecision",
  useGrouping: false,
});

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

function table(columns, rows) {
  const align = columns.map((name) => (rows.some((row) => typeof row[name] === "number") ? "number" : ""));
  const head = element(
    "tr",
    {},
    columns.map((name, index) => text(align[index], name, "th")),
  );
  const body = rows.map((row) =>
    element(
      "tr",
      {},
      columns.map((name, index) => element("td", { className: align[index] }, cell(row, name))),
    ),
  );
  const grid = element("table", {}, element("thead", {}, head), element("tbody", {}, body));
  return element("div", { className: "table", tabIndex: 0, role: "region", ariaLabel: "Rows" }, grid);
}

function cell(row, name) {
  const value = row[name];
  if (value === null) return text("muted", "NULL");
  if (TIME_COLUMNS.includes(name) && typeof value === "number" && typeof row.video_id === "string") {
    return element("a", { href: momentHash(row.video_id, value), title: `Play from ${value}` }, String(rounded(value)));
  }
  if (typeof value === "number") return element("span", { title: String(value) }, String(rounded(value)));
  if (typeof value === "string" && TIMESTAMP.test(value))
    return element("span", { className: "short", title: value }, value.replace(TIMESTAMP, "$1 $2$3"));
  const words = typeof value === "object" ? JSON.stringify(value, (_, part) => rounded(part)) : String(value);
  if (words.length <= SHORT_CHARS) return text("short", words);
  if (words.length <= LONG_CHARS) return text("prose", words, "div");
  const onclick = ({ currentTarget }) => currentTarget.classList.remove("gist");
  return element("div", { className: "prose gist", dir: "auto", tabIndex: 0, onclick, onfocus: onclick }, words);
}

/** For reading; the tooltip and the CSV hold every digit. */
const rounded = (value) =>
  typeof value === "number" && !Number.isInteger(value) ? Number(ROUNDED.format(value)) : value;

/** Each tab has its own query, and a new tab starts from the latest. */
function keep() {
  for (const keeper of [inTab, inBrowser]) keeper.write("sql", form.query.value);
}

function exampleButton([name, query]) {
  const onclick = () => {
    form.query.value = query;
    form.requestSubmit();
  };
  return element("button", { className: "chip", onclick }, name);
}

fill(byId("examples"), Object.entries(EXAMPLES).map(exampleButton));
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

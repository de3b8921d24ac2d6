// Rows as a table, and the examples that ask for some.

import { element, text } from "./dom.js";
import { momentHash } from "./routes.js";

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

/** A time beside a video_id links to its moment, under `timeLabel`. */
export function table(columns, rows, timeLabel = rounded) {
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
      columns.map((name, index) => element("td", { className: align[index] }, cell(row, name, timeLabel))),
    ),
  );
  const grid = element("table", {}, element("thead", {}, head), element("tbody", {}, body));
  return element("div", { className: "table", tabIndex: 0, role: "region", ariaLabel: "Rows" }, grid);
}

function cell(row, name, timeLabel) {
  const value = row[name];
  if (value === null) return text("muted", "NULL");
  if (TIME_COLUMNS.includes(name) && typeof value === "number" && typeof row.video_id === "string") {
    const link = { className: "time", href: momentHash(row.video_id, value), title: `Play from ${value}` };
    return element("a", link, String(timeLabel(value)));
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

/** A chip for each example, which puts it in the input and submits the form. */
export const exampleChips = (examples, input) =>
  Object.entries(examples).map(([name, value]) => {
    const onclick = () => Object.assign(input, { value }).form.requestSubmit();
    return element("button", { className: "chip", onclick }, name);
  });

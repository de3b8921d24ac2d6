// Evidence and search results. Each card is a link to its moment.

import { get, videoUrl } from "../base/api.js";
import { element, fold, percent, quietButton, row, text } from "../base/dom.js";
import { formatSpan, formatTime } from "../base/format.js";
import { momentHash } from "../base/routes.js";
import { frameUrl, isSoundOnly, nameOf, thumbnail, videoNamed } from "../library/videos.js";
import { copyLink, downloadClip } from "../video/sharing.js";

const LABEL_HEIGHT = 0.15; // of a frame; with less room above its box, a label goes inside
const SOURCE_NAMES = { visual: "Seen", speech: "Said", text: "Written", memory: "Memory" };

export function evidenceCard(evidence, { isNamed, showsFrames }) {
  const { video_id, start_s, quote, narrative, speech, screen_text } = evidence;
  const hasPicture = !isSoundOnly(videoNamed(video_id));
  const timesS = evidence.frame_times_s.length ? evidence.frame_times_s : [start_s];
  const isWide = showsFrames && hasPicture;
  const frames = () =>
    element(
      "div",
      { className: "frames" },
      timesS.map((timeS) => boxedFrame(video_id, timeS)),
    );
  const gist = quote || narrative || speech || screen_text;
  const known = [
    ["Memory", narrative !== gist && narrative],
    ["Said", speech],
    ["Written", screen_text],
    ["Counts", evidence.object_counts],
    ["Relations", evidence.relations],
  ];
  const hasMore = (hasPicture && !isWide) || known.some(([, value]) => value);
  return card(
    isWide ? "evidence wide" : "evidence",
    !isWide && hasPicture && thumbnail(video_id, timesS[Math.floor(timesS.length / 2)]),
    element(
      "div",
      {},
      row(link(evidence, start_s), actions(evidence, start_s)),
      isNamed && sourceName(video_id),
      isWide && frames(),
      quote ? text("quote", quote, "blockquote") : gist && text(isWide && narrative ? "" : "gist", gist, "p"),
    ),
    hasMore && fold("Details", () => [hasPicture && !isWide && frames(), facts(known)]),
  );
}

export function momentCard(moment, { isNamed }) {
  const badge = text(`badge ${moment.source}`, SOURCE_NAMES[moment.source] ?? moment.source);
  // Words are played from their start; a picture from the instant that matched.
  const timeS = moment.text ? moment.start_s : moment.time_s;
  return card(
    moment.weak ? "moment weak" : "moment",
    thumbnail(moment.video_id, moment.time_s),
    element(
      "div",
      {},
      row(link(moment, timeS), actions(moment, timeS)),
      isNamed && sourceName(moment.video_id),
      moment.text && text("gist", moment.text, "p"),
      row(badge, moment.speaker && text("muted small", moment.speaker), moment.weak && text("badge warning", "Weak match")),
    ),
  );
}

/** A list of [name, value] pairs, without those that have no value. */
export function facts(pairs) {
  const known = pairs.filter(([, value]) => value);
  const entries = known.flatMap(([name, value]) => [text("", name, "dt"), text("", value, "dd")]);
  return element("dl", { className: "facts" }, entries);
}

function card(kind, ...children) {
  const onclick = ({ target, currentTarget }) => {
    if (!target.closest("a")) return;
    document.querySelector(".card.chosen")?.classList.remove("chosen");
    currentTarget.classList.add("chosen");
  };
  return element("article", { className: `card ${kind}`, onclick }, ...children);
}

const link = (span, timeS) =>
  element("a", { className: "card-link link time", href: momentHash(span.video_id, timeS) }, formatSpan(span));

const sourceName = (videoId) => text("source", videoNamed(videoId) ? nameOf(videoNamed(videoId)) : videoId);

const actions = (span, timeS) => [
  Object.assign(
    quietButton("Link", () => copyLink(span.video_id, timeS)),
    { ariaLabel: "Copy link" },
  ),
  quietButton("Clip", (event) => downloadClip(span.video_id, span, event.target)),
];

function boxedFrame(videoId, timeS) {
  const { width = 16, height = 9 } = videoNamed(videoId) ?? {};
  const onload = () =>
    get(videoUrl(videoId, "detections", { time_s: timeS })).then(
      (detections) => frame.append(...detections.map(box)),
      () => {}, // the frame is still worth showing without its boxes
    );
  const frame = element(
    "a",
    { className: "frame", href: momentHash(videoId, timeS), style: { "--shape": width / height } },
    element("img", { loading: "lazy", src: frameUrl(videoId, timeS), alt: `Frame at ${formatTime(timeS)}`, onload }),
  );
  return frame;
}

function box({ label, x0, y0, x1, y1 }) {
  const style = { left: percent(x0), top: percent(y0), width: percent(x1 - x0), height: percent(y1 - y0) };
  return element("div", { className: y0 < LABEL_HEIGHT ? "box at-top" : "box", style }, element("span", {}, label));
}

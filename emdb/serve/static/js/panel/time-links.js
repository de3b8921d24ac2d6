// The times in an answer, as links to their moments.

import { element } from "../base/dom.js";
import { parseTime } from "../base/format.js";
import { momentHash } from "../base/routes.js";
import { videoNamed } from "../library/videos.js";

const TIME = String.raw`\d{1,3}(?::[0-5]\d){1,2}`;
// Quotations are matched only to skip them: a time inside one is a time of day or a score, not a link.
const PIECES = new RegExp(String.raw`“[^”]*”|(?<![\d:])(${TIME})(?:[-–]${TIME})?(?!:?\d|\s?[ap]\.?m\b)`, "gi");
const ROUNDING_S = 1; // an answer gives whole seconds

export function withTimeLinks({ answer, evidence }, thread) {
  const parts = [];
  let done = 0;
  for (const { 0: whole, 1: start, index } of answer.matchAll(PIECES)) {
    const href = start && target(start, answer.slice(0, index), answer.slice(index + whole.length), evidence, thread);
    if (!href) continue;
    parts.push(answer.slice(done, index), element("a", { className: "link time", href }, whole));
    done = index + whole.length;
  }
  return [...parts, answer.slice(done)];
}

function target(typed, before, after, evidence, thread) {
  const timeS = parseTime(typed);
  const starting = evidence.filter((moment) => Math.abs(moment.start_s - timeS) < ROUNDING_S);
  const isQuoted = evidence.some((moment) => `${moment.quote} ${moment.speech} ${moment.screen_text}`.includes(typed));
  if (isQuoted && !starting.length) return null;
  if (thread) return timeS <= videoNamed(thread)?.duration_s && momentHash(thread, timeS);
  const covering = evidence.filter((moment) => moment.start_s - ROUNDING_S < timeS && timeS <= moment.end_s);
  const isNamed = ({ video_id }) =>
    /^ in ([^\s,;.]+)/.exec(after)?.[1] === video_id || before.endsWith(` ${video_id} at `);
  const found = covering.find(isNamed) ?? starting[0] ?? covering[0];
  return found && momentHash(found.video_id, timeS);
}

// Times, numbers and names as people read and type them.

const NUMBER = String.raw`(\d+(?:\.\d+)?|\.\d+)`;
const CLOCK = /^\d{1,9}(:[0-5]?\d){0,2}(\.\d+)?$/;
const WITH_UNITS = new RegExp(
  `^(?:${NUMBER}h(?:ours?|rs?)?)?(?:${NUMBER}m(?:inutes?|ins?)?)?(?:${NUMBER}(s(?:econds?|ecs?)?)?)?$`,
);

/** Seconds, from 95, 1:35, 10s or 1m 35s; undefined for anything else. */
export function parseTime(typed) {
  const plain = typed
    .normalize("NFKC")
    .toLowerCase()
    .replace(/,(?=\d)/, ".")
    .replace(/\s+(?=\D|$)|(?<!\d)\s+/g, "");
  if (CLOCK.test(plain)) return plain.split(":").reduce((total, part) => total * 60 + Number(part), 0);
  const [whole, hours, minutes, last = 0, unit] = WITH_UNITS.exec(plain) ?? [];
  if (!whole) return undefined;
  const lastUnitS = hours && !minutes && !unit ? 60 : 1; // 1h30 is an hour and a half
  return 3600 * (hours ?? 0) + 60 * (minutes ?? 0) + lastUnitS * last;
}

/** The times in a form's `start_s` and `end_s`. Throws a message that can be shown as it is. */
export function typedSpan(form) {
  const [start_s, end_s] = [form.start_s, form.end_s].map(({ value }) => {
    const timeS = parseTime(value);
    if (timeS === undefined && value.trim())
      throw new Error(`“${value}” is not a time. Write it like 1:35, 95 or 1m35s.`);
    return timeS;
  });
  if (end_s <= (start_s ?? 0)) throw new Error("The end must come after the start.");
  return { start_s, end_s };
}

export function formatTime(timeS) {
  const whole = Math.floor(timeS);
  const [hours, minutes] = [Math.floor(whole / 3600), Math.floor(whole / 60) % 60];
  const pad = (number) => String(number).padStart(2, "0");
  return `${hours ? `${hours}:${pad(minutes)}` : minutes}:${pad(whole % 60)}`;
}

export const formatSpan = (span) => `${formatTime(span.start_s)}–${formatTime(span.end_s)}`;

export const counted = (count, singular, plural = `${singular}s`) => `${count.toLocaleString("en")} ${count === 1 ? singular : plural}`;

export const baseName = (path) => path.split(/[\\/]/).findLast(Boolean) ?? path;

/** The day of an ISO timestamp, in the timestamp's own time zone. */
export const formatDay = (iso) =>
  new Date(`${iso.slice(0, 10)}T12:00`).toLocaleDateString(undefined, { dateStyle: "medium" });

/** Without case or accents, for matching. Combining marks stay in scripts that need them to spell. */
export const folded = (words) =>
  words
    .normalize("NFKD")
    .replace(/[\u0300-\u036f]/g, "")
    .toLowerCase()
    .replaceAll("’", "'");

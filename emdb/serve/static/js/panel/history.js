// Past questions and answers, kept by this browser for each database. They go when a video that they cite does.

import { on } from "../base/events.js";
import { inBrowser } from "../base/storage.js";
import { library, videoNamed } from "../library/videos.js";

const TURNS_KEPT = 500; // browsers allow about 5 MB

const key = () => `turns:${library.database}`;
const isValid = (turn) =>
  Object.entries(turn.hashes).every(([videoId, hash]) => videoNamed(videoId)?.content_hash === hash);

/** A thread is a video's id, or "" for all videos. */
export const turnsOf = (thread) => inBrowser.read(key(), []).filter((turn) => turn.thread === thread && isValid(turn));

export function keepTurn(turn) {
  const cited = [turn.thread, ...(turn.answer?.evidence ?? []).map((moment) => moment.video_id)].filter(Boolean);
  const hashes = Object.fromEntries(cited.map((videoId) => [videoId, videoNamed(videoId)?.content_hash ?? null]));
  const turns = inBrowser.read(key(), []);
  const place = turns.findIndex((other) => other.id === turn.id);
  turns[place < 0 ? turns.length : place] = { ...turn, hashes };
  let count = Math.min(turns.length, TURNS_KEPT);
  while (count && !inBrowser.write(key(), turns.slice(-count))) count = Math.floor(count * 0.8);
}

export function dropTurns(isDropped) {
  const turns = inBrowser.read(key(), []);
  if (turns.some(isDropped))
    inBrowser.write(
      key(),
      turns.filter((turn) => !isDropped(turn)),
    );
}

on("library", () => dropTurns((turn) => !isValid(turn)));

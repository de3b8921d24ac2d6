// Tagging, resuming and removing videos.

import { post, remove, videoUrl } from "../base/api.js";
import { button, byId, confirmed, element, fill, notice, onSubmit, text, toast } from "../base/dom.js";
import { announce } from "../base/events.js";
import { counted } from "../base/format.js";
import { poll } from "./jobs.js";
import { library, nameOf, refreshLibrary, tagsOf, videoNamed } from "./videos.js";

let taggedIds = [];

const named = (videos) => (videos.length === 1 ? `“${nameOf(videos[0])}”` : counted(videos.length, "video"));

export async function startJob(video, kind) {
  await post(videoUrl(video.video_id, kind));
  await poll();
}

export async function removeVideos(videos) {
  const uploads = videos.filter((video) => video.uploaded).length;
  const files = [
    uploads && `The uploaded ${uploads === 1 ? "copy is" : "copies are"} deleted too.`,
    uploads < videos.length && "Files that were added by path stay on your disk.",
  ];
  const loss = "Frames, transcript, memories, answers and tags are forgotten. This cannot be undone.";
  if (!(await confirmed(`Remove ${named(videos)}?`, [loss, ...files].filter(Boolean).join(" "), "Remove"))) return;
  try {
    for (const video of videos) await remove(videoUrl(video.video_id));
    location.hash = "#/";
    toast(`Removed ${named(videos)}`);
  } finally {
    poll();
    await refreshLibrary();
    announce("removed");
  }
}

export function editTags(videos) {
  taggedIds = videos.map((video) => video.video_id);
  fill(byId("tags-title"), `Tags of ${named(videos)}`);
  fill(byId("tags-error"));
  byId("tags-form").reset();
  drawTags();
  byId("tags").showModal();
}

function drawTags() {
  const videos = taggedIds.map(videoNamed).filter(Boolean);
  const own = (tag) => {
    const properties = { className: "chip removable", ariaLabel: `Remove the tag ${tag}` };
    return element("button", { ...properties, onclick: () => retag({ remove: [tag] }) }, text("", tag));
  };
  const lacks = (tag) => videos.some((video) => !video.tags.some((own) => own.toLowerCase() === tag.toLowerCase()));
  const offered = tagsOf(library.videos).filter(lacks);
  fill(byId("tags-own"), tagsOf(videos).map(own));
  fill(
    byId("tags-others"),
    offered.map((tag) => button("chip", `+ ${tag}`, () => retag({ add: [tag] }))),
  );
}

async function retag(change) {
  fill(byId("tags-error"));
  try {
    for (const videoId of taggedIds) await post(videoUrl(videoId, "tags"), change);
    await refreshLibrary();
  } catch (error) {
    fill(byId("tags-error"), notice("error", error.message));
  }
  drawTags();
  byId("tags-form").tag.focus();
}

onSubmit(byId("tags-form"), ({ tag }) => {
  byId("tags-form").reset();
  retag({ add: tag.split(",").filter((name) => name.trim()) });
});

// Sends a playing video's frames to the server, each with the time at which it was taken. Once the
// server has found the face, it asks for only a window around it, at a scale that suits the face.

import { showProblem } from "./dom.js";
import { request } from "./server.js";

const FIRST_SIDE_PX = 960;
const JPEG_QUALITY = 0.88;
// A short queue rides out a hiccup without a hole in a phrase. As it grows, frames are thinned,
// and when it is full they are dropped.
const THINNING_BACKLOG = 4;
const MAX_BACKLOG = 16;
const MIN_PERIOD_MS = 25;
const THINNED_PERIOD_MS = 60;

let backlog = 0;

/** `onSeen` gets each reply and its frame's size. Gives when a frame was last taken, and seen. */
export function sendFrames(video, onSeen, signal) {
  const canvas = document.createElement("canvas");
  const context = canvas.getContext("2d", { alpha: false, willReadFrequently: true });
  const last = { takenMs: performance.now(), seenMs: performance.now() };
  let sentMs = -Infinity;
  let wanted = { maxSidePx: FIRST_SIDE_PX };

  function picture() {
    const scale = Math.min(wanted.maxSidePx / Math.max(video.videoWidth, video.videoHeight), 1);
    const size = [video.videoWidth, video.videoHeight].map((side) => Math.round(side * scale));
    const fits = String(wanted.size) === String(size);
    const [left, top, right, bottom] = (fits && wanted.window) || [0, 0, ...size];
    canvas.width = right - left;
    canvas.height = bottom - top;
    context.drawImage(video, -left, -top, ...size);
    // Unlike `toBlob`, this neither waits for an idle moment nor finishes out of order.
    const jpeg = canvas.toDataURL("image/jpeg", JPEG_QUALITY).split(",")[1];
    return { jpeg, size, corner: [left, top] };
  }

  async function send(timeMs) {
    const frame = picture();
    const seen = await request("Frame", { time_s: timeMs / 1000, ...frame });
    if (!seen) return;
    last.seenMs = performance.now();
    wanted = { window: seen.window, size: frame.size, maxSidePx: seen.max_side_px };
    onSeen(seen, frame.size);
  }

  function onFrame(_, { captureTime, presentationTime }) {
    if (signal.aborted) return;
    video.requestVideoFrameCallback(onFrame);
    last.takenMs = performance.now();
    const timeMs = captureTime ?? presentationTime;
    const periodMs = backlog < THINNING_BACKLOG ? MIN_PERIOD_MS : THINNED_PERIOD_MS;
    if (backlog >= MAX_BACKLOG || timeMs - sentMs < periodMs || !video.videoWidth) return;
    sentMs = timeMs;
    backlog += 1;
    send(timeMs)
      .catch(showProblem)
      .finally(() => (backlog -= 1));
  }

  video.requestVideoFrameCallback(onFrame);
  return last;
}

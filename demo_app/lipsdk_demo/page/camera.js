// The camera's card: a mirror, advice on how to sit, and what to do when there is no picture.

import { keepAwake, listCameras, openCamera } from "./devices.js";
import { box, button, drawing, element, fill, liveText, setText } from "./dom.js";
import { sendFrames } from "./frames.js";
import { browser, tab } from "./memory.js";
import { notify } from "./server.js";

const CHECK_MS = 250;
const PATIENCE_MS = 2000;
const REOPEN_MS = 6000;
const BUSY = "The camera is busy. Close any other program that is using it, then try again.";
const TROUBLES = {
  NotFoundError: "No camera was found. Plug one in, then try again.",
  NotAllowedError:
    "The camera is not allowed. Allow it beside the browser’s address bar, " +
    "and in the computer’s privacy settings, then try again.",
  NotReadableError: BUSY,
  AbortError: BUSY,
};
const OFF = "The camera is off.";
const STARTING = "Starting the camera. If the browser asks, choose Allow.";
const UNPLUGGED = "The camera has stopped. Check its cable, then try again.";
const FROZEN = "The camera has frozen, so no lips are being read.";
const UNREAD = "No lips are being read: waiting for the reader.";
const OLD_BROWSER = "This browser is too old to read lips. Update it, or use another.";
const LABELS = { off: "Turn camera on", trouble: "Try again" };

/** Runs until `signal` fires. `onResult` gets each take or utterance as it ends. */
export function cameraCard(onResult, taps, signal) {
  const video = element("video", { muted: true, playsInline: true, ariaHidden: "true" });
  const lips = drawing("polygon", {});
  const overlay = drawing(
    "svg",
    { preserveAspectRatio: "xMidYMid slice", "aria-hidden": true },
    lips,
  );
  const advice = liveText("advice");
  const toggle = button("", () => turn(!running));
  const chooser = element("select", { ariaLabel: "Camera", hidden: true, onchange: changeCamera });
  const card = element(
    "section",
    { className: "card camera", ariaLabel: "Camera" },
    box("mirror", video, overlay),
    advice,
    box("row", toggle, chooser),
  );
  let running = null;

  function display(state, text) {
    card.dataset.state = state;
    setText(advice, text);
    setText(toggle, LABELS[state] ?? "Turn camera off");
  }

  /** The user's own choice, which holds on every screen of this tab. */
  function turn(isOn) {
    tab.remember("cameraOn", isOn);
    if (isOn) start("starting", STARTING);
    else stop("off", OFF);
  }

  function interrupt(state, text) {
    lips.removeAttribute("points");
    notify("Interrupt");
    taps.follow(false);
    display(state, text);
  }

  function stop(state, text) {
    running?.abort();
    running = video.srcObject = null;
    interrupt(state, text);
  }

  async function start(state, text) {
    if (!video.requestVideoFrameCallback) return display("trouble", OLD_BROWSER);
    stop(state, text);
    const run = (running = new AbortController()).signal;
    try {
      const stream = await openCamera();
      const [track] = stream.getVideoTracks();
      if (run.aborted) return track.stop();
      run.addEventListener("abort", () => track.stop());
      track.onended = () => stop("trouble", UNPLUGGED);
      video.srcObject = stream;
      keepAwake(run);
      watch(
        sendFrames(video, (seen, size) => onSeen(seen, size, run), run),
        run,
      );
      await showCameras(track.getSettings().deviceId);
      await video.play();
    } catch (error) {
      if (run.aborted) return;
      stop(
        "trouble",
        TROUBLES[error.name] ?? `The camera did not start (${error.name}). Try again.`,
      );
      await showCameras(browser.recall("camera"));
    }
  }

  /** "In view" is only ever as true as the last reply, so it runs out. */
  function watch(last, run) {
    const timer = setInterval(() => {
      const [frozenMs, unreadMs] = [last.takenMs, last.seenMs].map((ms) => performance.now() - ms);
      // A person who cannot move cannot press "Try again".
      if (frozenMs > REOPEN_MS && !document.hidden) start("stalled", FROZEN);
      else if (unreadMs > PATIENCE_MS && card.dataset.state !== "stalled") {
        interrupt("stalled", frozenMs > unreadMs / 2 ? FROZEN : UNREAD);
      }
    }, CHECK_MS);
    run.addEventListener("abort", () => clearInterval(timer));
  }

  function onSeen(seen, size, run) {
    // A take that ended just as the camera went off has been saved, and so must be shown.
    if (!signal.aborted) seen.results.forEach((result) => onResult(result));
    if (run.aborted) return;
    taps.follow(seen.speaking);
    overlay.setAttribute("viewBox", `0 0 ${size.join(" ")}`);
    lips.setAttribute("points", seen.lips.join(" "));
    if (seen.advice.length) display("advice", seen.advice[0]);
    else display(seen.speaking ? "speaking" : "ready", "Your lips are in view.");
  }

  async function showCameras(chosen) {
    const cameras = await listCameras();
    fill(
      chooser,
      cameras.map(({ label, deviceId }) => new Option(label, deviceId, false, deviceId === chosen)),
    );
    chooser.hidden = cameras.length < 2;
  }

  function changeCamera() {
    browser.remember("camera", chooser.value);
    if (tab.recall("cameraOn", true)) turn(true);
  }

  if (signal.aborted) return card;
  const onPlugged = () => card.dataset.state === "trouble" && turn(true);
  navigator.mediaDevices?.addEventListener("devicechange", onPlugged, { signal });
  signal.addEventListener("abort", () => {
    stop("off", OFF);
    toggle.disabled = chooser.disabled = true;
    notify("Stop");
  });
  turn(tab.recall("cameraOn", true));
  return card;
}

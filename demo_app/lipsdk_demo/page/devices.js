// The browser's cameras, and its screen.

import { browser } from "./memory.js";

const PICTURE = { facingMode: "user", width: 1280, frameRate: 30 };
const NOT_THERE = ["OverconstrainedError", "NotFoundError"];

/** The chosen camera, or any if that one has been unplugged. */
export async function openCamera() {
  const open = (more) => navigator.mediaDevices.getUserMedia({ video: { ...PICTURE, ...more } });
  const exact = browser.recall("camera", null);
  try {
    // Chromium takes an id that is not `exact` as a hint, and prefers its own default.
    return await open(exact && { deviceId: { exact } });
  } catch (error) {
    if (exact && NOT_THERE.includes(error.name)) return open();
    throw error;
  }
}

export async function listCameras() {
  const devices = await navigator.mediaDevices.enumerateDevices();
  return devices.filter(({ kind, label }) => kind === "videoinput" && label);
}

/** Someone who only mouths never touches the computer, and a screen that sleeps stops the frames. */
export function keepAwake(signal) {
  async function lock() {
    // A hidden page, or a computer that is saving power, is refused.
    const held = await navigator.wakeLock?.request().catch(() => null);
    if (signal.aborted) held?.release();
    else signal.addEventListener("abort", () => held?.release());
  }
  document.addEventListener("visibilitychange", lock, { signal });
  lock();
}

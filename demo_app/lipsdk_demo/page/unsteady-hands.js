// A hand that shakes presses twice, and by then something else may be under it. So a press that
// closely follows another is ignored, on every control, unless the hand has clearly moved on.

const CONTROLS = "button, a[href], input[type=checkbox]";
const REPEAT_MS = 500;
const TREMOR_PX = 80;

let last = null;

function isRepeat(event, control) {
  if (!last || event.timeStamp - last.timeMs > REPEAT_MS) return false;
  // From the keyboard, the second press goes to the same control or to one that was just focused.
  if (!event.detail) return control === last.control || "firstFocus" in control.dataset;
  return control === last.control || Math.hypot(event.x - last.x, event.y - last.y) < TREMOR_PX;
}

function onClick(event) {
  const control = event.target.closest(CONTROLS);
  if (!control) return;
  if (isRepeat(event, control)) {
    event.preventDefault();
    event.stopPropagation();
    last.timeMs = event.timeStamp;
  } else {
    last = { control, x: event.x, y: event.y, timeMs: event.timeStamp };
  }
}

function onInput({ target }) {
  if (!target.matches(CONTROLS)) last = null;
}

function onKey(event) {
  if (event.repeat && event.key === "Enter") event.preventDefault();
}

export function ignoreRepeatedPresses() {
  addEventListener("click", onClick, { capture: true });
  addEventListener("input", onInput);
  addEventListener("keydown", onKey);
}

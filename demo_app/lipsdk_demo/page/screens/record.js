// Prompting for takes. The server saves each one as it is made.

import { cameraCard } from "../camera.js";
import { box, button, element, fill, liveText, note, quoted, setText, words } from "../dom.js";
import { batchAt, redirect } from "../places.js";
import { pushToTalk } from "../push-to-talk.js";
import { request } from "../server.js";
import { MIN_TAKES } from "./review.js";

export async function recordScreen({ person, place, signal }) {
  const counter = element("h1", { className: "eyebrow" });
  const bar = element("progress", { ariaLabel: "Takes saved" });
  const instruction = note();
  const prompt = liveText("caption");
  const remark = liveText("remark");
  const review = () => redirect({ ...place, screen: "review" });
  const toggle = button("", async () => show(await request("Pause", { paused: !shown.paused })));
  const redo = button("", redoLast, { className: "redo" });
  const finish = button("Finish early", review);
  const stage = box("card stage", counter, bar, box("centre", instruction, prompt, remark));
  const taps = pushToTalk(person.name, onTake, begin);
  let shown;

  async function begin() {
    const phrases = batchAt(place, person);
    const progress = await request("Record", {
      name: person.name,
      phrases,
      push_to_talk: taps.isOn(),
    });
    show(progress, progress.done > 0 && "Your earlier takes are saved.");
  }

  function show(progress, ...remarkParts) {
    const { done, total, paused, saved } = (shown = progress);
    if (signal.aborted) return;
    if (progress.prompt === null) return review();
    setText(counter, `Take ${done + 1} of ${total}`);
    Object.assign(bar, { max: total, value: done });
    setText(
      instruction,
      paused
        ? "Get comfortable, facing the camera. This phrase comes next:"
        : `Mouth this once, ${taps.isOn() ? "with a tap before and after" : "then keep your lips still"}:`,
    );
    fill(prompt, words(progress.prompt));
    fill(remark, remarkParts);
    remark.classList.toggle("fault", Boolean(progress.fault));
    stage.classList.toggle("resting", paused);
    setText(toggle, paused ? (done ? "Go on" : "Start") : "Pause");
    toggle.classList.toggle("primary", paused);
    taps.key.hidden = paused || !taps.isOn();
    // After a refused take there is nothing to redo: the take before it was good.
    if (!saved && document.activeElement === redo) counter.focus();
    fill(redo, saved ? ["Redo ", quoted(saved)] : "Redo");
    redo.disabled = !saved;
    finish.hidden = place.more ? done < 1 : progress.rounds_done < MIN_TAKES;
  }

  function onTake(progress) {
    if (progress.fault) show(progress, `Once more, please. ${progress.fault}`);
    else show(progress, "✓ ", quoted(progress.saved), " is saved.");
  }

  async function redoLast() {
    const { done, saved } = shown;
    show(await request("Redo", { done }), "That take of ", quoted(saved), " is deleted.");
  }

  await begin();
  toggle.dataset.firstFocus = "";
  return box(
    "studio",
    box("stack", stage, box("row", toggle, taps.key, redo, finish)),
    box(
      "stack side",
      shown.prompt !== null && cameraCard(onTake, taps, signal),
      taps.setting,
      note("Rest whenever you like. Each take is saved as you make it, and can be checked after."),
    ),
  );
}

// Learning from the takes. Once none is waiting, this screen gives way to the results.

import { learningCurve } from "../curve.js";
import { box, button, element, fill, note, showProblem } from "../dom.js";
import { batchAt, go, showAgain } from "../places.js";

export function learnScreen({ person, place, signal }) {
  const bar = element("progress", { ariaLabel: "Learning" });
  const curve = learningCurve();
  const losses = [];
  const card = box(
    "card stack narrow",
    element("h1", {}, "Learning how you speak"),
    note("You can rest now. The camera is off."),
    bar,
    curve.figure,
  );

  function onStep({ step, steps, loss }) {
    losses.push(loss);
    Object.assign(bar, { max: steps, value: step });
    curve.figure.hidden = false;
    curve.draw(losses, steps);
  }

  function onFailure(error) {
    if (signal.aborted) return;
    showProblem(error);
    fill(
      card,
      element("h1", {}, "Learning did not finish"),
      note("Your takes are saved."),
      box(
        "row",
        button("Try again", showAgain, { className: "primary" }),
        button("Check the takes", () => go({ ...place, screen: "review" })),
      ),
    );
  }

  curve.figure.hidden = true;
  const edit = place.refresh ? "Refresh" : "Learn";
  person.edit(edit, { phrases: batchAt(place, person) }, onStep).catch(onFailure);
  return card;
}

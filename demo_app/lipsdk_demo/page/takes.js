// Takes as small filmstrips. A tap plays one, and offers to delete it.

import { ask } from "./dialogs.js";
import { box, button, element, note, plural, showProblem, words } from "./dom.js";
import { request } from "./server.js";

const STRIP_FRAMES = 3;
const FILM_FRAMES = 300;
const HOLD_S = 0.6;
const DATE = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "short" });

async function fetchFilm({ name }, { id }, frames) {
  const { jpeg, ...film } = await request("Watch", { name, take: id, frames });
  const bytes = Uint8Array.from(atob(jpeg), (character) => character.charCodeAt(0));
  return { ...film, strip: await createImageBitmap(new Blob([bytes])) };
}

function draw(canvas, strip, left, width) {
  Object.assign(canvas, { width, height: strip.height });
  canvas.getContext("2d").drawImage(strip, -left, 0);
}

/** Gives a function that lists a text's takes. `onDropped` hears of each learned take that goes. */
export function takeLists(person, onDropped) {
  const canvases = new Map();

  /** Fetched once it is on the screen: a profile can hold hundreds. */
  function stripOf(take) {
    if (canvases.has(take.id)) return canvases.get(take.id);
    const canvas = element("canvas", { ariaHidden: "true" });
    const observer = new IntersectionObserver((entries) => {
      if (!entries.some(({ isIntersecting }) => isIntersecting)) return;
      observer.disconnect();
      // The first and last frames show the lips at rest.
      fetchFilm(person, take, STRIP_FRAMES + 2).then(({ strip, frames }) => {
        const width = strip.width / frames;
        draw(canvas, strip, width, width * STRIP_FRAMES);
      }, showProblem);
    });
    observer.observe(canvas);
    return canvases.set(take.id, canvas).get(take.id);
  }

  async function open(take, title) {
    const change = await watch(take, title, await fetchFilm(person, take, FILM_FRAMES));
    if (!change) return;
    await person.edit(change, { take: take.id });
    if (change === "Drop" && take.learned) onDropped(take);
  }

  function item(take, index) {
    const title = `Take ${index + 1}`;
    const flag = take.doubtful ? "check" : take.correction && "correction";
    const label = element("small", {}, title, flag && ` · ${flag}`);
    return button([stripOf(take), label], () => open(take, title), {
      className: take.doubtful ? "take doubtful" : "take",
      ariaLabel: `Watch ${take.doubtful ? "doubtful " : ""}take ${index + 1} of ${take.text}`,
    });
  }

  return (text, takes = person.takes) =>
    box("takes", takes.filter((take) => take.text === text).map(item));
}

function watch(take, title, film) {
  const when = take.recorded_at && `Recorded ${DATE.format(new Date(take.recorded_at))}.`;
  return ask(title, (answer) => [
    element("p", { className: "subject" }, words(take.text)),
    player(film),
    when && note(when),
    take.doubtful && note("This is unlike the phrase’s other takes, and is not being used."),
    box(
      "row",
      button("Close", () => answer(null)),
      take.doubtful && take.learned && button("It is right", () => answer("Confirm")),
      button("Delete this take", () => answer("Drop"), { className: "danger" }),
    ),
  ]);
}

function player({ strip, frames, duration_s: durationS }) {
  const label = `The lower face, for ${plural(Math.ceil(durationS), "second")}`;
  const canvas = element("canvas", { className: "player", role: "img", ariaLabel: label });
  const startMs = performance.now();
  const width = strip.width / frames;
  function play() {
    const timeS = ((performance.now() - startMs) / 1000) % (durationS + HOLD_S);
    draw(
      canvas,
      strip,
      width * Math.min(Math.floor((frames * timeS) / durationS), frames - 1),
      width,
    );
    setTimeout(() => canvas.isConnected && play(), (1000 * durationS) / frames);
  }
  play();
  return canvas;
}

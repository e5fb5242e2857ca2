// Takes as small filmstrips. A tap plays one, and offers to delete it.

import { ask } from "./dialogs.js";
import { box, button, element, note, plural, quoted, showProblem, words } from "./dom.js";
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

/** Gives a function that lists a text's takes. `offerUndo` hears of each change to a learned one. */
export function takeLists(person, offerUndo) {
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
    const film = await fetchFilm(person, take, FILM_FRAMES);
    const choice = await watch(take, title, film, person.verdict?.resembles[take.id]);
    if (!choice) return;
    const { text } = choice;
    await person.edit(text ? "Relabel" : "Drop", { take: take.id, text });
    if (text) offerUndo("The take now counts as ", quoted(text), ".");
    else if (take.learned) offerUndo("A take of ", quoted(take.text), " is deleted.");
  }

  function item(take, index) {
    const title = `Take ${index + 1}`;
    const flag = take.doubtful ? "check" : take.correction && "extra";
    const label = element("small", {}, title, flag && ` · ${flag}`);
    return button([stripOf(take), label], () => open(take, title), {
      className: take.doubtful ? "take doubtful" : "take",
      ariaLabel: `Watch ${take.doubtful ? "doubtful " : ""}take ${index + 1} of ${take.text}`,
    });
  }

  return (text, takes = person.takes) =>
    box("takes", takes.filter((take) => take.text === text).map(item));
}

/** Resolves to the `text` that the take really says, which is left out if it is to be deleted. */
function watch(take, title, film, resembles) {
  const when = take.recorded_at && `Recorded ${DATE.format(new Date(take.recorded_at))}.`;
  return ask(title, (answer) => [
    element("p", { className: "subject" }, words(take.text)),
    player(film),
    when && note(when),
    take.correction && note("It came from a correction or a refresh."),
    take.doubtful && note("It is unlike the phrase’s other takes, and is not being used."),
    box(
      "row",
      button("Close", () => answer(null)),
      take.doubtful && button("It is right", () => answer({ text: take.text })),
      resembles && button(["It is ", quoted(resembles)], () => answer({ text: resembles })),
      button("Delete this take", () => answer({}), { className: "danger" }),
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

// Choosing a person, or beginning with a new one.

import { restoreButton } from "../backups.js";
import { confirmLoss } from "../dialogs.js";
import { box, button, element, entryForm, fill, note, quietButton, words } from "../dom.js";
import { keepOnly } from "../memory.js";
import { go, homeOf, unfinishedOf } from "../places.js";
import { poll, request } from "../server.js";

const STEPS = [
  ["Choose your phrases", "The things you most need to say, in any language."],
  ["Mouth each a few times", "It takes a few minutes, and no sound is needed."],
  ["Talk", "Mouth a phrase, and it is shown and spoken."],
];

export async function peopleScreen({ place, signal }) {
  const list = element("ul", { className: "list people" });
  let listed;

  async function refresh() {
    const { people } = await request("Welcome");
    if (listed === (listed = JSON.stringify(people))) return;
    keepOnly(people.map(({ name }) => name));
    fill(list, people.map(row));
  }

  function row({ name, has_profile: hasProfile, unfinished }) {
    const state = element("small", {}, hasProfile ? "Talk" : "Go on recording");
    const goOn = () => open(name, unfinishedOf);
    return element(
      "li",
      {},
      button([words(name), state], hasProfile ? () => open(name, homeOf) : goOn, {
        className: "grow person",
      }),
      quietButton("Delete", () => remove(name), `Delete ${name}`),
      hasProfile &&
        unfinished &&
        box(
          "row unfinished",
          box("grow note", "Unfinished: ", words(unfinished.join(", ") || "new takes")),
          quietButton("Go on recording", goOn, `Go on recording for ${name}`),
          quietButton("Delete", () => discard(name), `Delete the unfinished takes of ${name}`),
        ),
    );
  }

  async function remove(name) {
    const loss = "Their phrases and recordings will be erased from this computer.";
    if (await confirmLoss("Delete this person?", name, loss, "Delete")) await edit("Delete", name);
  }

  async function discard(name) {
    const loss = "Phrases and takes that are not yet learned will be erased. The rest stays.";
    if (await confirmLoss("Delete what is unfinished?", name, loss, "Delete")) {
      await edit("DiscardUnfinished", name);
    }
  }

  async function edit(type, name) {
    await request(type, { name });
    await refresh();
  }

  await refresh();
  poll(refresh, signal);
  const step = ([title, detail]) => element("li", {}, element("strong", {}, title), note(detail));
  return box(
    "halves welcome",
    box(
      "stack",
      element("h1", {}, "Speak with your lips"),
      element("ol", { className: "steps" }, STEPS.map(step)),
      note("Nothing leaves this computer. It can misread, so keep the call bell within reach."),
    ),
    box(
      "card stack",
      element("h2", {}, "Who is speaking?"),
      place.gone && note(words(place.gone), " is no longer on this computer."),
      list,
      entryForm("Name of a new person", "Begin", begin),
      box("row", restoreButton(showRestored)),
    ),
  );
}

async function open(name, placeOf) {
  go(placeOf(await request("Describe", { name })));
}

async function begin(typed) {
  const { name, holder } = await request("Find", { name: typed });
  if (holder) throw new Error(`The name “${holder}” is taken. Choose it above, or type another.`);
  go({ screen: "phrases", name });
}

function showRestored(name, hasReplaced) {
  go({ screen: "phrases", name, ...(hasReplaced && { replaced: "yes" }) });
}

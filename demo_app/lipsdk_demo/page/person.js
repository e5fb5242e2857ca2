// The server's description of a person, kept up to date. The page changes it only by asking.

import { poll, request } from "./server.js";

export async function openPerson(name, signal) {
  const views = [];
  const person = {
    ...(await request("Describe", { name })),
    /** Calls `view` now and after every change. */
    follow(view) {
      views.push(view);
      view();
    },
    update(description) {
      Object.assign(person, description);
      // The first view leaves the screen if the others can no longer be shown.
      for (const view of views) if (!signal.aborted) view();
    },
    async edit(type, fields, onStep) {
      person.update(await request(type, { name, ...fields }, onStep));
    },
  };
  poll(async () => {
    const changed = await request("Describe", { name, revision: person.revision });
    if (changed) person.update(changed);
  }, signal);
  return person;
}

export function unlearnedTakes(person) {
  return person.takes.filter(({ learned }) => !learned);
}

export function textsOf(takes) {
  return [...new Set(takes.map(({ text }) => text))];
}

// Saving a person to a file, and bringing one back.

import { askForText, confirmLoss } from "./dialogs.js";
import { button, element, handler } from "./dom.js";
import { request } from "./server.js";

const SUFFIX = ".lipprofile";

function addressFor(name) {
  return `backup?${new URLSearchParams({ name })}`;
}

export function backupLink({ name }) {
  const properties = { className: "button", href: addressFor(name), download: name + SUFFIX };
  return element("a", properties, "Save a backup");
}

/** `onRestored` gets the person's name, and whether a profile was replaced. */
export function restoreButton(onRestored) {
  const input = element("input", { type: "file", accept: SUFFIX, hidden: true });
  input.onchange = handler(async () => {
    const [file] = input.files;
    input.value = "";
    if (file) await restore(file, onRestored);
  });
  return [button("Restore a backup…", () => input.click(), { className: "quiet" }), input];
}

async function restore(file, onRestored) {
  const suggestion = file.name.replace(/( ?\(\d+\))?\.lipprofile$/i, "");
  const typed = await askForText("Whose backup is this?", "Name", "Restore", suggestion);
  if (!typed) return;
  const { name, holder } = await request("Find", { name: typed });
  const loss = "Their phrases and takes will be replaced by those in the backup.";
  if (holder && !(await confirmLoss("Replace this person?", holder, loss, "Replace"))) return;
  const response = await fetch(addressFor(holder ?? name), { method: "PUT", body: file });
  if (!response.ok) throw new Error(`Nothing was restored: ${await response.text()}`);
  onRestored(holder ?? name, Boolean(holder));
}

// What the browser remembers. Where storage is forbidden or full, it lasts until a reload.

function memory(kind) {
  const unsaved = new Map();
  return {
    recall(key, otherwise) {
      try {
        return unsaved.get(key) ?? JSON.parse(globalThis[kind].getItem(key)) ?? otherwise;
      } catch {
        return otherwise;
      }
    },
    remember(key, value) {
      unsaved.delete(key);
      try {
        globalThis[kind].setItem(key, JSON.stringify(value));
      } catch {
        unsaved.set(key, value);
      }
    },
  };
}

export const browser = memory("localStorage");
export const tab = memory("sessionStorage");

export function preferences(name) {
  return new Map(browser.recall("preferences", [])).get(name) ?? {};
}

export function setPreference(name, change) {
  const all = new Map(browser.recall("preferences", []));
  browser.remember("preferences", [...all.set(name, { ...preferences(name), ...change })]);
}

/** Erase the settings and messages of everyone else, however they came to be deleted. */
export function keepOnly(names) {
  for (const [store, key] of [
    [browser, "preferences"],
    [tab, "messages"],
  ]) {
    const kept = store.recall(key, []).filter(([name]) => names.includes(name));
    store.remember(key, kept);
  }
}

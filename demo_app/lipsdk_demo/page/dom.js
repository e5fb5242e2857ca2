// Building the page. Strings only ever become text nodes.

export function element(tag, properties = {}, ...children) {
  return fill(Object.assign(document.createElement(tag), properties), ...children);
}

/** A box that is there for layout alone. */
export function box(className, ...children) {
  return element("div", { className }, ...children);
}

export function drawing(tag, attributes, ...children) {
  const node = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  return fill(node, ...children);
}

/** Replace a node's children, leaving out the false ones and keeping the keyboard's place. */
export function fill(node, ...children) {
  const hadFocus = node.contains(document.activeElement);
  node.replaceChildren(...children.flat(2).filter(Boolean));
  if (hadFocus && !node.contains(document.activeElement)) focus(node);
  return node;
}

export function focus(node) {
  if (node.tabIndex < 0) node.tabIndex = -1;
  node.focus({ preventScroll: true });
}

/** A user's words, in their own direction whatever surrounds them. */
export function words(text) {
  return element("bdi", {}, text);
}

export function note(...children) {
  return element("p", { className: "note" }, ...children);
}

export function liveText(className) {
  return element("p", { className, role: "status" });
}

/** Setting the same text again would have a screen reader repeat it. */
export function setText(node, text) {
  if (node.textContent !== text) node.textContent = text;
}

export function plural(count, noun) {
  return `${count} ${noun}${count === 1 ? "" : "s"}`;
}

export function quoted(text) {
  return ["“", words(text), "”"];
}

export function sentence(text) {
  return text.replace(/^\p{Ll}/u, (letter) => letter.toUpperCase());
}

/** An error that is `isShown` has a warning of its own. */
export function showProblem(error) {
  const text = error && !error.isShown ? sentence(error.message) : "";
  setText(document.getElementById("problem"), text);
}

/** A handler that shows its failure, and ignores a second tap while the first is being served. */
export function handler(action) {
  let busy = false;
  return async (event) => {
    event.preventDefault();
    if (busy) return;
    busy = true;
    showProblem(null);
    try {
      await action();
    } catch (error) {
      showProblem(error);
    } finally {
      busy = false;
    }
  };
}

export function button(label, action, properties = {}) {
  return element("button", { type: "button", onclick: handler(action), ...properties }, label);
}

export function quietButton(label, action, ariaLabel = null) {
  return button(label, action, { className: "quiet", ariaLabel });
}

export function checkbox(label, checked, onChange) {
  const input = element("input", { type: "checkbox", checked });
  input.onchange = handler(() => onChange(input.checked));
  return element("label", { className: "setting" }, input, label);
}

/** One labelled line of text with its button. The line is cleared once `action` has taken it. */
export function entryForm(label, verb, action, value = "") {
  const input = element("input", { value, dir: "auto", autocomplete: "off", spellcheck: false });
  const submit = async () => {
    const text = input.value.trim().normalize();
    if (!text) return input.focus();
    await action(text);
    input.value = "";
  };
  return element(
    "form",
    { className: "entry", onsubmit: handler(submit) },
    element("label", {}, label, input),
    element("button", {}, verb),
  );
}

// Marking each phrase by hand, for lips that seldom rest or speech that halts.
// It is a tap at each end, because holding a button down is hard for a weak hand.

import { button, checkbox, setText } from "./dom.js";
import { preferences, setPreference } from "./memory.js";
import { request } from "./server.js";

/** `restart` has the server begin again with the new setting. */
export function pushToTalk(name, onResult, restart) {
  const isOn = () => preferences(name).pushToTalk ?? false;
  const setting = checkbox("Tap before and after each phrase", isOn(), change);
  const key = button("", tap, { className: "primary", hidden: !isOn() });
  let isPressed;

  function change(pushToTalk) {
    setPreference(name, { pushToTalk });
    key.hidden = !pushToTalk;
    return restart();
  }

  /** The server has the last word: it lets go by itself at a pause, or when the camera stops. */
  function follow(pressed) {
    isPressed = pressed;
    setText(key, pressed ? "End phrase" : "Begin phrase");
  }

  async function tap() {
    if (!isPressed) {
      await request("Press");
      return follow(true);
    }
    const { results } = await request("Release");
    follow(false);
    if (!results.length) throw new Error("No lip movement was seen. Try again.");
    results.forEach((result) => onResult(result));
  }

  follow(false);
  return { isOn, key, setting, follow };
}

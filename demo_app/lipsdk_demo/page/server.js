// The one socket to `lipsdk demo`. Replies come in the order of the requests.

import { setText, showProblem } from "./dom.js";

const RETRY_MS = 1000;
const POLL_MS = 1000;
const CHECK_MS = 250;
const PATIENCE_MS = 2000;
const GONE =
  "The reader has stopped, so no lips are being read. Everything recorded so far is saved. " +
  "Run “lipsdk demo” again, and this page will carry on by itself.";
const STALLED = "The reader is busy or not answering, so no lips are being read just now.";

let socket;
let isGone = false;
let heardMs = 0;
const waiting = [];

export function connect(onOpen, onLost) {
  setInterval(showOutage, CHECK_MS);
  open(onOpen, onLost);
}

function open(onOpen, onLost) {
  socket = new WebSocket(`ws://${location.host}${location.pathname.replace(/[^/]*$/, "socket")}`);
  socket.onopen = () => {
    isGone = false;
    onOpen();
  };
  socket.onmessage = ({ data }) => {
    const reply = JSON.parse(data);
    heardMs = performance.now();
    if ("step" in reply) waiting[0].onStep?.(reply.step);
    else if ("error" in reply) waiting.shift().reject(new Error(reply.error));
    else waiting.shift().resolve(reply.result);
  };
  socket.onclose = () => {
    for (const { reject } of waiting.splice(0)) reject(gone());
    if (!isGone) onLost();
    isGone = true;
    setTimeout(open, RETRY_MS, onOpen, onLost);
  };
}

/** The warning follows from the socket's state alone, so it stays for as long as it is true. */
function showOutage() {
  const isLate = waiting.length && !waiting[0].onStep && performance.now() - heardMs > PATIENCE_MS;
  setText(document.getElementById("outage"), isGone ? GONE : isLate ? STALLED : "");
}

function gone() {
  return Object.assign(new Error("the reader has stopped"), { isShown: true });
}

/** A request with `onStep` is learning, and may take as long as it needs. */
export function request(type, fields = {}, onStep) {
  if (socket.readyState !== WebSocket.OPEN) return Promise.reject(gone());
  if (!waiting.length) heardMs = performance.now();
  socket.send(JSON.stringify({ type, ...fields }));
  return new Promise((resolve, reject) => waiting.push({ resolve, reject, onStep }));
}

/** For requests that only tidy up, which a server that has gone does not need. */
export function notify(type) {
  request(type).catch(() => {});
}

/** How the page follows what another program or tab changes. */
export async function poll(ask, signal) {
  await new Promise((resolve) => setTimeout(resolve, POLL_MS));
  if (signal.aborted) return;
  await ask().catch(showProblem);
  poll(ask, signal);
}

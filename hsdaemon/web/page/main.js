// The dashboard: messages change the state as they come, and the page shows it at its own pace.

import { wireButtons } from "./buttons.js";
import { $ } from "./dom.js";
import { Feed } from "./feed.js";
import { drawPerson, newCard, showPerson } from "./person.js";
import { RoomState } from "./room-state.js";
import { showRoom } from "./room.js";

const TOPICS = ["status/", "emotion/", "event/", "group/"];
const FRAME_MS = 45;
const SLOW_MS = 200;
const MOST_IN_DETAIL = 4;

const room = new RoomState();
const feed = new Feed((message) => room.take(message));
const cards = new Map();
let wantsDetails = null;
let withDetails = null;
let withTraces = null;
let drawnAt = -Infinity;
let shownAt = -Infinity;

/** The daemon sends traces only while a page shows them. */
function chooseView(headCount) {
  withDetails = wantsDetails ?? headCount <= MOST_IN_DETAIL;
  document.body.classList.toggle("overview", !withDetails);
  $("#details").ariaPressed = withDetails;
  const wantsTraces = withDetails && !document.hidden;
  if (wantsTraces !== withTraces) feed.follow(wantsTraces ? [...TOPICS, "trace/"] : TOPICS);
  withTraces = wantsTraces;
}

function show() {
  const people = [...room.people.values()].filter((person) => person.latest);
  if (people.length !== cards.size || !people.every((person) => cards.has(person))) {
    people.sort((one, other) => one.name.localeCompare(other.name, "en", { numeric: true }));
    cards.clear();
    for (const person of people) cards.set(person, newCard(person.name));
    $("#people").replaceChildren(...cards.values());
  }
  chooseView(people.length);
  for (const [person, card] of cards) showPerson(card, person, room);
  showRoom(room, feed.state);
}

function draw(ms) {
  requestAnimationFrame(draw);
  if (ms - drawnAt < FRAME_MS) return;
  drawnAt = ms;
  const withSlow = ms - shownAt >= SLOW_MS;
  if (withSlow) {
    shownAt = ms;
    show();
  }
  for (const [person, card] of cards) {
    const { top, bottom } = card.getBoundingClientRect();
    if (bottom > 0 && top < innerHeight) drawPerson(card, person, room, { withDetails, withSlow });
  }
}

history.replaceState(null, "", location.pathname); // The token is in a cookie now.
$("#details").onclick = () => (wantsDetails = !withDetails);
wireButtons(room);
show();
requestAnimationFrame(draw);
// A tab in the background gets no frames, but its title still tells of the recording.
setInterval(() => document.hidden && show(), 1000);

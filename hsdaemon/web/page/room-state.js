// What is known of the room, and how old that knowledge is.

import { PersonState, keepMoment } from "./person-state.js";
import { clock } from "./clock.js";

const STATUS_STALE_S = 3;
const GONE_AFTER_S = 5;
const NOBODY = ["room", "group"];
const MOMENTS = ["marker", "label", "change", "calibration"];

export class RoomState {
  people = new Map();
  moments = [];
  status = null;
  group = null;
  #statusAt = -Infinity;
  #groupAt = -Infinity;
  #run = null;

  take(message, at = clock()) {
    const kind = message.topic.split("/")[0];
    if (kind === "past") return this.#recall(message.messages);
    if (message.run !== this.#run) this.#begin(message.run);
    if (kind === "status") this.#hear(message, at);
    else if (kind === "group") [this.group, this.#groupAt] = [message, at];
    else if (kind === "emotion") this.#person(message.person).estimate(message, at);
    else if (kind === "trace") this.people.get(message.person)?.trace(message);
    else if (!MOMENTS.includes(message.kind)) this.people.get(message.person)?.event(message);
    else if (!NOBODY.includes(message.person)) this.#person(message.person).moment(message);
    else if (message.kind === "marker") keepMoment(this.moments, message);
  }

  get silentS() {
    return clock() - this.#statusAt;
  }

  get isLive() {
    return this.silentS < STATUS_STALE_S;
  }

  /** The daemon's clock, which is never ahead of it. */
  get t() {
    return this.status.t + this.silentS;
  }

  /** How long an estimate stays current. */
  get freshS() {
    return 2 + 2 / (this.status?.rate_hz ?? 10);
  }

  get isGroupStale() {
    return clock() - this.#groupAt > this.freshS;
  }

  /** A seat that is silent while the daemon is not has been removed by a reload. */
  #hear(status, at) {
    for (const [name, person] of this.isLive ? this.people : []) {
      if (person.latest && person.ageS > this.freshS + GONE_AFTER_S) this.people.delete(name);
    }
    [this.status, this.#statusAt] = [status, at];
  }

  /** The past goes on timelines. It is never shown as the present. */
  #recall(messages) {
    const run = messages.at(-1)?.run;
    for (const message of messages) if (message.run === run) this.take(message, null);
  }

  #begin(run) {
    [this.#run, this.group, this.moments] = [run, null, []];
    this.people.clear();
  }

  #person(name) {
    if (!this.people.has(name)) this.people.set(name, new PersonState(name));
    return this.people.get(name);
  }
}

// What is known of one seat: the newest estimate, those before it, and the signals.

import { clock } from "./clock.js";

export const TIMELINE_S = 300;
const HISTORY_EVERY_S = 0.45;
const MOST_MOMENTS = 500;
const TRACE_S = 32;
const PULSE_S = 8;

/** Add a marker, unless it is known: the past is told again after each reconnection. */
export function keepMoment(moments, moment) {
  if (moments.some(({ topic, seq }) => topic === moment.topic && seq === moment.seq)) return;
  if (moments.push(moment) > MOST_MOMENTS) moments.shift();
}

function keep(items, item, spanS) {
  items.push(item);
  while (items[0].t < item.t - spanS) items.shift();
}

export class PersonState {
  latest = null;
  #latestAt = null;
  #beganT;

  constructor(name) {
    this.name = name;
    this.#forget(-Infinity);
  }

  get ageS() {
    return clock() - this.#latestAt;
  }

  /** The time on the daemon's clock, which runs on when estimates stop. */
  get t() {
    return this.latest.t + this.ageS;
  }

  /** Take an estimate that came `at` a time, or null for one from the past. */
  estimate(estimate, at) {
    const last = this.history.at(-1);
    if (at === null && estimate.t <= last?.t) return;
    // Only a seat that starts afresh goes straight from an estimate to warming up.
    const isAfresh = last?.state === "ok" && estimate.state === "warming";
    const isAnother = last && (isAfresh || last.participant !== estimate.participant);
    if (isAnother || estimate.t < last?.t - 5) this.#forget(estimate.t - 1);
    if (!this.history.length || estimate.t - last.t > HISTORY_EVERY_S) {
      keep(this.history, estimate, TIMELINE_S);
    }
    if (at !== null) [this.latest, this.#latestAt] = [estimate, at];
  }

  moment(event) {
    if (event.t >= this.#beganT) keepMoment(this.moments, event);
  }

  event(event) {
    if (!this.events.has(event.channel)) this.events.set(event.channel, []);
    keep(this.events.get(event.channel), event, TRACE_S);
  }

  trace({ t, channels }) {
    for (const [name, { kind, unit, values }] of Object.entries(channels)) {
      if (!this.traces.has(name)) this.traces.set(name, { kind, unit, chunks: [] });
      keep(this.traces.get(name).chunks, { t: t.at(-1), times: t, values }, TRACE_S);
    }
  }

  /** Beats a minute, from the best channel that has found enough of them lately. */
  get pulse() {
    const quality = (name) => this.latest.channels[name]?.quality ?? 0;
    const names = [...this.events.keys()].filter((name) => quality(name) >= 0.5);
    for (const name of names.sort((one, other) => quality(other) - quality(one))) {
      const isRecent = ({ kind, value, t }) => kind === "beat" && value && t > this.t - PULSE_S;
      const beats = this.events.get(name).filter(isRecent);
      if (beats.length >= 3) return (60000 * beats.length) / beats.reduce((ms, b) => ms + b.value, 0);
    }
    return null;
  }

  #forget(t) {
    this.#beganT = t;
    this.history = [];
    this.moments = [];
    this.events = new Map();
    this.traces = new Map();
  }
}

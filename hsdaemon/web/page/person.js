// One person's card.

import { $, clone, fill, list, say } from "./dom.js";
import { drawPlane } from "./plane.js";
import { drawTimeline } from "./timeline.js";
import { drawTrace, spanOf } from "./trace.js";
import { AXES, ago, joined, percent, signed } from "./words.js";

const STATES = { ok: "", warming: "warming up", no_signal: "NO SIGNAL" };
const LIKELY = 0.7;
const POOR_QUALITY = 0.5;
const STALE_CHANNEL_S = 3;

export function newCard(name) {
  const card = clone("person");
  card.dataset.person = name;
  say($("h2", card), name);
  list($(".axes", card), "axis", Object.entries(AXES), (row, [axis, [low, high]]) => {
    row.dataset.axis = axis;
    row.style.color = `var(--${axis})`;
    say($("h3", row), axis);
    say($(".low", row), low);
    say($(".high", row), high);
  });
  return card;
}

/** An estimate that has grown old is not shown: an old number would pass for a new one. */
const current = (person, room) => (person.ageS < room.freshS ? person.latest : null);

export function showPerson(card, person, room) {
  const now = current(person, room);
  card.dataset.state = now?.state ?? "stale";
  card.classList.toggle("stale", !now);
  say($(".participant", card), person.latest.participant);
  say($(".state", card), now ? STATES[now.state] : `STALE for ${ago(person.ageS)}`);
  say($(".emotion", card), now?.emotion && `${now.emotion} ${percent(now.emotions[now.emotion])}`);
  const pulse = now && person.pulse;
  say($(".pulse", card), pulse && `♥\uFE0E ${Math.round(pulse)} bpm`);
  say($(".why", card), now?.why);
  showCalibration($(".calibration", card), now?.calibration);
  for (const row of $(".axes", card).children) showAxis(row, now);
  const names = new Set([...Object.keys(person.latest.channels), ...person.traces.keys()]);
  list($(".rows", card), "channel", [...names], (row, name) => showChannel(row, name, person, now));
}

export function drawPerson(card, person, room, { withDetails, withSlow }) {
  const now = person.t;
  if (withSlow) drawPlane($(".plane", card), person, current(person, room), room.freshS);
  if (!withDetails) return;
  if (withSlow) drawTimeline($(".timeline", card), person, room.moments, room.freshS);
  for (const row of $(".rows", card).children) {
    const trace = person.traces.get(row.dataset.channel);
    if (!trace || !(withSlow || spanOf(trace) < 10)) continue;
    drawTrace($("canvas", row), trace, person.events.get(row.dataset.channel) ?? [], now);
  }
}

function showCalibration(pill, calibration) {
  const { state, progress, missing } = calibration ?? {};
  const words = {
    running: `calibrating ${percent(progress)}`,
    held: missing?.length ? `calibrated, but not ${missing.join(", ")}` : "calibrated",
    failed: "CALIBRATION FAILED",
  };
  say(pill, words[state]);
  pill.classList.toggle("failed", state === "failed");
}

function showAxis(row, now) {
  const { axis } = row.dataset;
  const [value, sd, rise] = [now?.[axis] ?? null, now?.sd[axis], now?.trend?.[axis]];
  const trend = rise > LIKELY ? "▲ rising" : rise < 1 - LIKELY ? "▼ falling" : "";
  row.classList.toggle("unknown", value === null);
  say($(".value", row), value === null ? "?" : signed(value));
  say($(".sd", row), value === null ? "" : `±${sd.toFixed(2)}`);
  say($(".trend", row), value === null ? "unknown" : trend);
  if (value === null) return;
  const place = (at) => `${50 + 50 * Math.max(-1, Math.min(at, 1))}%`;
  $(".mean", row).style.left = place(value);
  Object.assign($(".spread", row).style, { left: place(value - sd), right: place(-value - sd) });
}

function showChannel(row, name, person, now) {
  const [report, trace] = [now?.channels[name], person.traces.get(name)];
  const isStale = report?.age > STALE_CHANNEL_S;
  const isPoor = report?.age != null && report.quality < POOR_QUALITY;
  const fault = isStale ? `${ago(report.age)} old` : isPoor ? "poor signal" : "";
  row.dataset.channel = name;
  row.classList.toggle("stale", isStale);
  row.classList.toggle("poor", isPoor);
  say($(".name", row), name);
  say($(".note", row), fault || (trace && `last ${spanOf(trace)} s`));
  $("canvas", row).hidden = !trace;
  const known = Object.keys(AXES).filter((axis) => !trace && report?.[axis] != null);
  say($(".says", row), joined(...known.map((axis) => `${axis} ${signed(report[axis])}`)));
  for (const measure of ["quality", "weight"]) {
    say($(`.${measure} b`, row), percent(report?.[measure]));
    fill($(`.${measure} i`, row), report?.[measure]);
  }
}

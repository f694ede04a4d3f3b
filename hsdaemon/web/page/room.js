// The recording indicator, the alarms, the group's tone and the sources.

import { $, fill, list, say } from "./dom.js";
import { ago, fileName, joined, percent, signed, stopwatch } from "./words.js";

const RECORDING = { on: "RECORDING", off: "NOT RECORDING", unknown: "RECORDING UNKNOWN" };
const TONES = { positive: "▲ positive", negative: "▼ negative", mixed: "◆ mixed", neutral: "● neutral" };
const LOW_BATTERY_PCT = 15;

export function showRoom(room, feedState) {
  const status = room.isLive ? room.status : null;
  showRecording(status, room.silentS);
  list($("#alarms"), "line", status ? alarms(status) : [silence(room, feedState)].filter(Boolean));
  for (const button of document.querySelectorAll("[data-action]")) button.disabled = !status?.control;
  showGroup(room.group, room.isGroupStale, room.isLive);
  $("#health").classList.toggle("stale", !status);
  list($("#sources"), "source", room.status?.sources ?? [], status ? showSource : showOldSource);
}

function showRecording(status, sinceS) {
  const { recording, disk } = status ?? {};
  const state = status ? (recording ? "on" : "off") : "unknown";
  document.body.dataset.recording = state;
  document.title = recording ? "● REC · hsdaemon" : "hsdaemon";
  say($("#recording-word"), status && !status.control ? "REPLAY" : RECORDING[state]);
  say($("#recording-time"), recording && stopwatch(recording.duration_s + sinceS));
  say($("#record"), recording ? "Stop" : "Record");
  const free = disk?.free_bytes != null && `${(disk.free_bytes / 1e9).toFixed(1)} GB free`;
  say($("#recording-detail"), joined(recording && fileName(recording.path), free));
}

function alarms(status) {
  const failures = Object.entries(status.channel_failures);
  return [...status.alarms, ...failures.map(([name, n]) => `Channel ${name} has failed ${n} times; see the log`)];
}

function silence(room, feedState) {
  if (feedState === "refused") return "The token has changed. Open the address that hsdaemon web printed.";
  if (feedState === "lost") return "No connection to hsdaemon web. Trying again.";
  if (room.status) return `The daemon has been silent for ${ago(room.silentS)}.`;
  return performance.now() > 1500 && "Waiting for the daemon.";
}

function showGroup(group, isStale, isLive) {
  const card = $("#group");
  card.hidden = !group;
  if (!group) return;
  const now = isStale || !isLive ? {} : group;
  card.classList.toggle("stale", !isLive);
  card.dataset.tone = now.tone ?? "unknown";
  say($("#tone"), isLive ? (TONES[now.tone] ?? "unknown") : "stale");
  for (const side of ["positive", "negative"]) {
    const share = now.tone ? now[side] : null;
    fill($(`#${side}`), share);
    say($(`#${side}-share`), percent(share));
  }
  const detail = joined(
    isStale && isLive && "fewer than two people are present",
    now.people && `${now.people} people`,
    now.faces_only ? "⚠\uFE0E from faces alone" : now.basis && `from ${now.basis.replaceAll("+", ", ")}`,
    now.arousal_synchrony != null && `synchrony ${signed(now.arousal_synchrony)}`,
  );
  say($("#group-detail"), detail);
}

function showSource(row, source) {
  const { state, detail, streams, battery_pct: battery, has_contact: hasContact } = source;
  const rate = Math.max(0, ...streams.map((stream) => stream.rate_hz ?? 0));
  const lost = streams.reduce((sum, stream) => sum + stream.lost, 0);
  const isLow = battery !== null && battery < LOW_BATTERY_PCT;
  const isTroubled = state !== "streaming" || Boolean(detail) || hasContact === false || isLow;
  const words = joined(
    state === "streaming" ? rate && `${Math.round(rate)} Hz` : state.toUpperCase(),
    hasContact === false && "NO CONTACT",
    battery !== null && `battery ${Math.round(battery)}%`,
    lost && `${lost} lost`,
    detail,
  );
  row.classList.toggle("troubled", isTroubled);
  nameSource(row, source, isTroubled ? "⚠\uFE0E" : "✓", words);
}

function showOldSource(row, source) {
  nameSource(row, source, "?", "");
}

function nameSource(row, source, sign, words) {
  say($(".sign", row), sign);
  say($(".owner", row), source.person);
  say($(".name", row), source.name);
  say($(".detail", row), words);
}

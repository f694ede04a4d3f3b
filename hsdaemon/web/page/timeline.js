// The last minutes of each axis, with its uncertainty, under the markers.

import { begin, line, path, shade, unbroken, write } from "./canvas.js";
import { TIMELINE_S } from "./person-state.js";
import { AXES } from "./words.js";

const LONGEST_LABEL = 24;
const SIGNS = { marker: "", label: "said: ", change: "→ ", calibration: "calibration " };

export function drawTimeline(canvas, person, roomMoments, holeS) {
  const { pen, width, height, theme } = begin(canvas);
  const [now, text] = [person.t, 1.15 * theme.rem];
  const knownS = now - (person.history[0]?.t ?? now);
  const minutes = Math.min(Math.ceil(knownS / 60) || 1, TIMELINE_S / 60);
  const x = (t) => width * (1 - (now - t) / (60 * minutes));
  // An axis that has been unknown throughout leaves its room to the others.
  const known = Object.keys(AXES).filter((axis) => person.history.some((e) => e[axis] !== null));
  const axes = known.length ? known : Object.keys(AXES);
  const lane = (height - 2 * text) / axes.length;

  axes.forEach((axis, at) => {
    const [middle, reach] = [text + lane * (at + 0.5), lane / 2 - 1.5];
    const y = (value) => middle - reach * Math.max(-1, Math.min(value, 1));
    pen.beginPath();
    pen.rect(0, y(1), width, 2 * reach);
    shade(pen, theme.well);
    line(pen, [[0, middle], [width, middle]], theme.line, 1);
    for (const run of unbroken(person.history, [axis], holeS)) {
      const edge = (side) => run.map((e) => [x(e.t), y(e[axis] + side * e.sd[axis])]);
      path(pen, [...edge(1), ...edge(-1).reverse()]);
      shade(pen, theme[axis], 0.22);
      line(pen, edge(0), theme[axis], 0.15 * theme.rem);
    }
    write(pen, axis, 0.3 * theme.rem, y(1) + text / 2, theme[axis], "left");
  });

  for (let minute = 0; minute <= minutes; minute++) {
    const align = minute === 0 ? "right" : minute === minutes ? "left" : "center";
    write(pen, minute ? `−${minute} min` : "now", x(now - 60 * minute), height - text / 2, theme.faint, align);
  }

  // The newest first, so that a label that must give way is an older one.
  let free = width;
  for (const { t, kind, value } of [...roomMoments, ...person.moments].sort((a, b) => b.t - a.t)) {
    if (x(t) < 0) break;
    line(pen, [[x(t), text], [x(t), height - text]], theme.ink, 1.2, kind === "marker" ? [] : [3, 3]);
    const whole = SIGNS[kind] + value;
    const label = whole.length > LONGEST_LABEL ? `${whole.slice(0, LONGEST_LABEL)}…` : whole;
    const size = pen.measureText(label).width;
    const left = Math.max(0, Math.min(x(t) - size / 2, width - size));
    if (left + size > free) continue;
    write(pen, label, left, text / 2, theme.ink, "left");
    free = left - theme.rem / 2;
  }
}

// The arousal-pleasure plane: where someone is, how surely, and where they have been.

import { begin, disc, line, shade, stroke, unbroken, write } from "./canvas.js";
import { AXES } from "./words.js";

const TRAIL_S = 90;

/** `now` is the current estimate, or null if there is none. */
export function drawPlane(canvas, person, now, holeS) {
  const { pen, width: size, theme } = begin(canvas);
  const [half, reach, unit] = [size / 2, size * 0.47, size / 100];
  const x = (pleasure) => half + reach * pleasure;
  const y = (arousal) => half - reach * arousal;

  for (const radius of [reach / 2, reach]) {
    pen.beginPath();
    pen.arc(half, half, radius, 0, 2 * Math.PI);
    stroke(pen, theme.line, 1);
  }
  line(pen, [[0, half], [size, half]], theme.line, 1);
  line(pen, [[half, 0], [half, size]], theme.line, 1);
  const letter = Math.max(4.2 * unit, 0.65 * theme.rem);
  const margin = letter / 2;
  pen.font = `${letter}px ${theme.font}`;
  write(pen, AXES.arousal[1], half, y(0.9), theme.arousal);
  write(pen, AXES.arousal[0], half, y(-0.9), theme.arousal);
  write(pen, AXES.pleasure[0], x(-1) + margin, half + 1.6 * margin, theme.pleasure, "left");
  write(pen, AXES.pleasure[1], x(1) - margin, half + 1.6 * margin, theme.pleasure, "right");

  const trail = person.history.filter(({ t }) => t > person.t - TRAIL_S);
  for (const run of unbroken(now ? [...trail, now] : trail, ["arousal", "pleasure"], holeS)) {
    for (let at = 1; at < run.length; at++) {
      const youth = 1 - (person.t - run[at].t) / TRAIL_S;
      const step = [run[at - 1], run[at]].map((e) => [x(e.pleasure), y(e.arousal)]);
      pen.globalAlpha = 0.15 + 0.7 * youth;
      line(pen, step, theme.ink, unit * (0.4 + youth));
    }
  }
  pen.globalAlpha = 1;
  if (!now) return;

  const { arousal, pleasure, sd } = now;
  pen.beginPath();
  if (arousal !== null && pleasure !== null) {
    pen.ellipse(x(pleasure), y(arousal), reach * sd.pleasure, reach * sd.arousal, 0, 0, 2 * Math.PI);
    shade(pen, theme.ink, 0.12);
    stroke(pen, theme.faint, 1.5, [4, 4]);
    disc(pen, x(pleasure), y(arousal), 4.4 * unit, theme.well);
    disc(pen, x(pleasure), y(arousal), 3.5 * unit, theme.ink);
  } else if (arousal !== null) {
    // With one axis unknown, the person is anywhere along a band: a dot would claim a zero.
    pen.rect(0, y(arousal + sd.arousal), size, 2 * reach * sd.arousal);
    shade(pen, theme.arousal, 0.2);
    line(pen, [[0, y(arousal)], [size, y(arousal)]], theme.arousal, 1.6 * unit);
  } else if (pleasure !== null) {
    pen.rect(x(pleasure - sd.pleasure), 0, 2 * reach * sd.pleasure, size);
    shade(pen, theme.pleasure, 0.2);
    line(pen, [[x(pleasure), 0], [x(pleasure), size]], theme.pleasure, 1.6 * unit);
  }
}

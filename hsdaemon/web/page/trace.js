// One channel's raw signal, with what was found in it.

import { begin, disc, line } from "./canvas.js";

const SLOW_S = { eda: 30, rsp: 30, temp: 30, hr: 30 };
const FAST_S = 6;
/** So that noise is not blown up to look like a response. */
const LEAST_SHARE_OF_LEVEL = { eda: 0.05, temp: 0.02, hr: 0.2 };
const FOUND = ["beat", "breath", "scr", "burst"];
const DELAY_S = 0.15;

export const spanOf = (trace) => SLOW_S[trace.kind] ?? FAST_S;

export function drawTrace(canvas, trace, events, now) {
  const { pen, width, height, theme } = begin(canvas);
  const spanS = spanOf(trace);
  const start = now - DELAY_S - spanS;
  const { runs, low, high } = outline(trace.chunks, start, spanS / width, spanS / 20);
  const least = (LEAST_SHARE_OF_LEVEL[trace.kind] ?? 0) * Math.abs(high);
  const [range, radius] = [Math.max(high - low, least) || 1, 0.22 * theme.rem];
  const x = (t) => ((t - start) / spanS) * width;
  const y = (value) => height / 2 - ((value - (low + high) / 2) / range) * (height - 2 * radius - 2);

  for (const run of runs) {
    const points = run.flatMap((cell) => [[x(cell.t), y(cell.low)], [x(cell.t), y(cell.high)]]);
    line(pen, points, theme.faint, 0.09 * theme.rem);
  }
  const cells = runs.flat();
  for (const { t, kind } of events) {
    const near = FOUND.includes(kind) ? cells.filter((cell) => Math.abs(cell.t - t) < spanS / 200) : [];
    if (near.length) disc(pen, x(t), y(Math.max(...near.map((cell) => cell.high))), radius, theme.arousal);
  }
}

/** Keep the extremes of each pixel's worth of time, so that no peak is lost, and break at holes. */
function outline(chunks, start, cellS, holeS) {
  const runs = [];
  let [low, high, cell] = [Infinity, -Infinity, null];
  for (const { t: end, times, values } of chunks) {
    if (end < start) continue;
    for (let at = 0; at < times.length; at++) {
      const value = values[at];
      const t = Math.floor(times[at] / cellS) * cellS;
      if (value === null) cell = null;
      if (value === null || t < start) continue;
      if (!cell || Math.abs(t - cell.t) > holeS) runs.push([]);
      if (t !== cell?.t) runs.at(-1).push((cell = { t, low: value, high: value }));
      cell.low = Math.min(cell.low, value);
      cell.high = Math.max(cell.high, value);
      low = Math.min(low, value);
      high = Math.max(high, value);
    }
  }
  return { runs, low, high };
}

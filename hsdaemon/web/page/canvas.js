// Drawing in CSS pixels, in the theme's colours.

let theme;

function readTheme() {
  const style = getComputedStyle(document.documentElement);
  const names = ["card", "well", "line", "ink", "faint", "arousal", "pleasure", "stance"];
  const colours = names.map((name) => [name, style.getPropertyValue(`--${name}`)]);
  theme = { ...Object.fromEntries(colours), rem: parseFloat(style.fontSize), font: style.fontFamily };
}
readTheme();
addEventListener("resize", readTheme);
matchMedia("(prefers-color-scheme: dark)").addEventListener("change", readTheme);

/** Clear a canvas, and give its pen, its size and the theme. */
export function begin(canvas) {
  const [width, height, ratio] = [canvas.clientWidth, canvas.clientHeight, devicePixelRatio];
  const [columns, rows] = [Math.round(width * ratio), Math.round(height * ratio)];
  if (canvas.width !== columns || canvas.height !== rows) [canvas.width, canvas.height] = [columns, rows];
  const pen = canvas.getContext("2d");
  pen.setTransform(ratio, 0, 0, ratio, 0, 0);
  pen.clearRect(0, 0, width, height);
  pen.font = `${0.8 * theme.rem}px ${theme.font}`;
  pen.lineJoin = "round";
  pen.textBaseline = "middle";
  return { pen, width, height, theme };
}

export function path(pen, points) {
  pen.beginPath();
  for (const [x, y] of points) pen.lineTo(x, y);
}

export function stroke(pen, colour, width, dashes = []) {
  [pen.strokeStyle, pen.lineWidth] = [colour, width];
  pen.setLineDash(dashes);
  pen.stroke();
}

export function line(pen, points, ...style) {
  path(pen, points);
  stroke(pen, ...style);
}

export function shade(pen, colour, opacity = 1) {
  [pen.fillStyle, pen.globalAlpha] = [colour, opacity];
  pen.fill();
  pen.globalAlpha = 1;
}

export function disc(pen, x, y, radius, colour) {
  pen.beginPath();
  pen.arc(x, y, radius, 0, 2 * Math.PI);
  shade(pen, colour);
}

export function write(pen, text, x, y, colour, align = "center") {
  [pen.fillStyle, pen.textAlign] = [colour, align];
  pen.fillText(text, x, y);
}

/** Split estimates where an axis is unknown or time has a hole, so that no line bridges it. */
export function unbroken(estimates, axes, holeS) {
  const runs = [];
  let last = null;
  for (const estimate of estimates) {
    const isKnown = axes.every((axis) => estimate[axis] !== null);
    if (isKnown && !(last && estimate.t - last.t < holeS)) runs.push([]);
    if (isKnown) runs.at(-1).push(estimate);
    last = isKnown ? estimate : null;
  }
  return runs;
}

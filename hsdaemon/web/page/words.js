// The vocabulary of affect, and numbers as people read them.

export const AXES = {
  arousal: ["calm", "excited"],
  pleasure: ["unpleasant", "pleasant"],
  stance: ["submissive", "in control"],
};
export const EMOTIONS = ["anger", "disgust", "fear", "happiness", "sadness", "surprise", "neutral"];
export const UNKNOWN = "–";

export function signed(value) {
  const size = Math.abs(value).toFixed(2);
  return (value < 0 && size !== "0.00" ? "−" : "+") + size;
}

export const percent = (share) => (share == null ? UNKNOWN : `${Math.round(100 * share)}%`);

export const ago = (seconds) => (seconds < 100 ? `${Math.floor(seconds)} s` : `${Math.round(seconds / 60)} min`);

export function stopwatch(seconds) {
  const parts = [seconds / 3600, (seconds / 60) % 60, seconds % 60].map(Math.floor);
  return parts.slice(parts[0] ? 0 : 1).map((part) => String(part).padStart(2, "0")).join(":");
}

export const fileName = (path) => path.split(/[\\/]/).pop();

export const joined = (...parts) => parts.filter(Boolean).join(" · ");

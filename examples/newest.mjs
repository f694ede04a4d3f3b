// Keep each person's newest estimate from [outputs.websocket]. A page imports `follow`; Node 26 runs
//
//   node newest.mjs "ws://127.0.0.1:5581/?token=$(cat websocket.token)"

const OLDEST_MS = 1000;

/** Give a function that tells a person's estimate, or null if there is none that is current. */
export function follow(address) {
  const newest = new Map();
  (function connect() {
    const socket = new WebSocket(`${address}&topic=emotion/`);
    socket.onmessage = ({ data }) => {
      const estimate = JSON.parse(data);
      newest.set(estimate.person, { estimate, at: Date.now() });
    };
    socket.onclose = socket.onerror = () => {
      socket.onclose = socket.onerror = null;
      setTimeout(connect, 1000);
    };
  })();
  return (person) => {
    const kept = newest.get(person);
    return kept && Date.now() - kept.at < OLDEST_MS ? kept.estimate : null;
  };
}

if (globalThis.process?.argv[1]?.endsWith("newest.mjs")) {
  const estimateOf = follow(process.argv[2]);
  setInterval(() => console.log("p1 arousal", estimateOf("p1")?.arousal?.toFixed(2) ?? "unknown"), 250);
}

// The WebSocket, which is opened anew whenever it closes, falls silent or falls behind.

import { clock } from "./clock.js";

const SILENT_S = 6;
const BEHIND_S = 2;

export class Feed {
  /** "open", "lost" or "refused"; null before the first attempt has ended. */
  state = null;
  #socket;
  #topics;
  #take;
  #heardAt;
  #leastDelay;

  constructor(take) {
    this.#take = take;
    setInterval(() => this.#watch(), 1000);
  }

  follow(topics) {
    this.#topics = topics;
    this.#open();
  }

  #open() {
    if (this.#socket) {
      this.#socket.onopen = this.#socket.onmessage = this.#socket.onclose = null;
      this.#socket.close();
    }
    const address = new URL("feed", location.href.replace(/^http/, "ws"));
    for (const topic of this.#topics) address.searchParams.append("topic", topic);
    this.#heardAt = clock();
    this.#leastDelay = Infinity;
    this.#socket = new WebSocket(address);
    this.#socket.onopen = () => (this.state = "open");
    this.#socket.onmessage = ({ data }) => this.#hear(JSON.parse(data));
    this.#socket.onclose = () => this.#askWhy();
  }

  #hear(message) {
    this.#heardAt = clock();
    if (message.unix) {
      // The two clocks may differ by any amount, but a delay that grows is a backlog.
      const delay = this.#heardAt - message.unix;
      this.#leastDelay = Math.min(this.#leastDelay, delay);
      if (delay > this.#leastDelay + BEHIND_S) return this.#open();
    }
    this.#take(message);
  }

  #watch() {
    const isSilent = clock() - this.#heardAt > SILENT_S;
    if (isSilent && this.#socket.readyState === WebSocket.CONNECTING) this.state = "lost";
    if (isSilent || this.#socket.readyState === WebSocket.CLOSED) this.#open();
  }

  /** A WebSocket does not tell why it failed. */
  async #askWhy() {
    const answer = await fetch("icon.svg").catch(() => null);
    if (this.#socket.readyState === WebSocket.OPEN) return;
    this.state = answer?.status === 401 ? "refused" : "lost";
  }
}

/** Seconds that go on while a tablet sleeps, as those of `performance.now` do not. */
export const clock = () => Date.now() / 1000;

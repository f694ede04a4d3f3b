// The page shows only marks that the server has confirmed, so what is listed is on the disk.

const $ = (selector) => document.querySelector(selector);
const video = $("video");
const shift = $("#shift");
const shown = new Set();
let rater = "";
let resumes = false;

function make(name, properties, ...children) {
  const element = Object.assign(document.createElement(name), properties);
  element.append(...children);
  return element;
}

function choice(type, name, value, ...label) {
  return make("label", {}, make("input", { type, name, value }), make("span", {}, ...label));
}

function clock(t) {
  return new Date(1000 * t).toISOString().slice(11, 19).replace(/^00:0?|^0/, "");
}

function say(selector, text) {
  $(selector).textContent = text;
  $(selector).hidden = !text;
}

async function ask(path, body) {
  const options = body && { method: "POST", body: JSON.stringify(body) };
  const response = await fetch(path, options).catch(() => {
    throw new Error("hsdaemon annotate is not running. Start it again, and open its new address");
  });
  const text = await response.text();
  if (response.ok) return JSON.parse(text);
  throw new Error(response.status === 400 ? JSON.parse(text).error : text);
}

async function send(change) {
  say("#saved", "");
  try {
    showMarks(await ask("marks", { rater, ...change }));
    say("#problem", "");
    say("#saved", "✓ All saved");
    return true;
  } catch (error) {
    say("#problem", `${Object.keys(change).length ? "Not saved" : "Cannot begin"}: ${error.message}`);
    return false;
  }
}

function showMarks(state) {
  $("#rater").textContent = `Rated by ${state.rater}`;
  $("#none").hidden = state.marks.length > 0;
  $("#marks").replaceChildren(...state.marks.toReversed().map(markRow));
  for (const input of $("#ending").elements.tone) {
    input.checked = input.defaultChecked = input.value === state.tone;
  }
  if (state.tone) $("#ending").classList.remove("due");
}

function markRow({ t, person, emotion, word, strength }) {
  const seek = () => (video.currentTime = t);
  const remove = () => send({ remove: { t, people: [person], emotion } });
  const cells = [
    make("button", { className: "link", title: "Go there", onclick: seek }, clock(t)),
    person,
    make("span", { className: emotion }, word ? `${emotion}: ${word}` : emotion),
    strength,
    make("button", { className: "link remove", onclick: remove }, "Remove"),
  ];
  return make("tr", {}, ...cells.map((cell) => make("td", {}, cell)));
}

function showPerson(person, portrait) {
  if (!shown.has(person)) {
    shown.add(person);
    const label = choice("checkbox", "people", person, person === "group" ? "whole group" : person);
    $("#people").insertBefore(label, $("#people [value=group]")?.parentNode ?? null);
  }
  const label = [...$("#people").querySelectorAll("input")].find((i) => i.value === person).nextSibling;
  if (portrait && !label.querySelector("img")) label.prepend(make("img", { src: portrait, alt: "" }));
}

function showAnother() {
  let number = shown.size;
  while (shown.has(`p${number}`)) number += 1;
  showPerson(`p${number}`);
}

async function followPeople() {
  const { people, is_complete: isComplete, problem } = await ask("people");
  for (const [person, portrait] of people) showPerson(person, portrait);
  if (!isComplete) {
    $("#seating").textContent = "Still looking for people who come later.";
    setTimeout(() => followPeople().catch(() => {}), 1000);
  } else if (people.length) {
    $("#seating").textContent = "";
  } else {
    showPerson("p1");
    const why = problem ? `Faces are not shown: ${problem}.` : "No face was found.";
    $("#seating").textContent = `${why} Count from p1, row by row from the top left.`;
  }
}

function showChoices({ emotions, strengths, tones }) {
  showPerson("group");
  for (const [emotion, words] of Object.entries(emotions)) {
    const broad = choice("radio", "feeling", emotion, make("b", { className: emotion }, emotion));
    const finer = words.map((word) => choice("radio", "feeling", `${emotion} ${word}`, word));
    $("#emotions").append(make("div", { className: "emotion" }, broad, make("div", {}, ...finer)));
  }
  $("#strengths").append(...strengths.map((word) => choice("radio", "strength", word, word)));
  $("#tones").append(...tones.map((word) => choice("radio", "tone", word, word)));
}

function draft() {
  const form = new FormData(shift);
  const [emotion, word] = (form.get("feeling") ?? "").split(" ");
  const people = form.getAll("people");
  const strength = form.get("strength");
  return people.length && emotion && strength && { t: video.currentTime, people, emotion, word, strength };
}

async function begin(name) {
  rater = name;
  $("#welcome").hidden = await send({});
  if (!$("#welcome").hidden) return;
  $("main").hidden = false;
  video.src = "video";
  await followPeople();
}

shift.oninput = () => {
  resumes ||= !video.paused;
  video.pause();
  $("#save").disabled = !draft();
};
shift.onsubmit = async (event) => {
  event.preventDefault();
  if (await send({ add: draft() })) shift.reset();
};
shift.onreset = () => {
  $("#save").disabled = true;
  if (resumes && !video.ended) video.play().catch(() => {});
  resumes = false;
};
$("#another").onclick = showAnother;
$("#ending").onchange = async ({ target }) => {
  if (!(await send({ tone: target.value }))) $("#ending").reset();
};
$("#welcome").onsubmit = (event) => {
  event.preventDefault();
  begin(event.target.elements.rater.value);
};
video.ontimeupdate = () => ($("#now").textContent = clock(video.currentTime));
video.onended = () => {
  $("#ending").classList.toggle("due", !$("#ending").elements.tone.value);
  $("#ending").scrollIntoView({ block: "nearest" });
};
video.onerror = () => {
  const at = video.currentTime ? ` past ${clock(video.currentTime)}` : "";
  say("#unplayable", `This browser cannot play the video${at}. Its file may be damaged. `
    + "Run hsdaemon annotate again with --webm, which converts it. Your marks are kept.");
};
video.onloadedmetadata = () => video.videoWidth || video.onerror();

history.replaceState(null, "", location.pathname); // The token is in a cookie by now.
try {
  const setup = await ask("setup");
  document.title = $("#title").textContent = setup.video;
  $("#notes").textContent = setup.notes.map((note) => `About this video: ${note}.`).join(" ");
  showChoices(setup);
  if (setup.rater) await begin(setup.rater);
  else $("#welcome").hidden = false;
} catch (error) {
  say("#problem", error.message);
}

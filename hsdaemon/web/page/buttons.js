// The buttons: each opens a dialog, which sends a command and stays open if that is refused.

import { $, clone, list, say } from "./dom.js";
import { AXES, EMOTIONS, fileName, stopwatch } from "./words.js";

const MOST_RECENT = 6;
const TOAST_MS = 4000;
const WARNING_MS = 15000;
let recent = [];

function toast(text, isWarning = false) {
  const note = $("#toasts").appendChild(clone("line"));
  say(note, text);
  note.classList.toggle("warning", isWarning);
  note.onclick = () => note.remove();
  setTimeout(note.onclick, isWarning ? WARNING_MS : TOAST_MS);
}

async function command(name, keys = {}) {
  const answer = await fetch(`command/${name}`, { method: "POST", body: JSON.stringify(keys) }).catch(() => {
    throw new Error("hsdaemon web does not answer.");
  });
  if (answer.headers.get("content-type") !== "application/json") throw new Error(await answer.text());
  const reply = await answer.json();
  if (!reply.ok) throw new Error(reply.error);
  for (const warning of reply.warnings) toast(warning, true);
  return reply;
}

/** Open a dialog. `obey` gets its fields and the button chosen, and tells what was done. */
function ask(name, person, obey) {
  const dialog = $(`#${name}-dialog`);
  const form = $("form", dialog);
  for (const whom of dialog.querySelectorAll(".whom")) say(whom, person ?? "everyone");
  say($(".error", form), "");
  $(".cancel", form).onclick = () => dialog.close();
  form.onsubmit = async (event) => {
    event.preventDefault();
    if (form.ariaBusy) return;
    form.ariaBusy = "true";
    try {
      toast(await obey(form.elements, event.submitter?.value));
      dialog.close();
    } catch (error) {
      if (dialog.open) say($(".error", form), error.message);
      else toast(error.message, true);
    }
    form.ariaBusy = null;
  };
  dialog.showModal();
  return form;
}

const filled = (input) => input.value.trim() || null;

function record(room) {
  if (room.status.recording) {
    return ask("stop", null, async () => {
      const { path, duration_s: duration } = await command("record_stop");
      return `Saved ${fileName(path)}, ${stopwatch(duration)} long`;
    });
  }
  const form = ask("record", null, async ({ participant, session, task }, choice) => {
    const names = { participant: filled(participant), session: filled(session), task: filled(task) };
    const { path } = await command("record_start", { ...names, force: choice === "force" });
    return `Recording ${fileName(path)}`;
  });
  // Session and task are kept from the last time, but a name must not pass to the next visitor.
  form.elements.participant.value = "";
}

function mark(room, person) {
  const { t } = room;
  const form = ask("mark", person, async ({ text: { value: text } }) => {
    await command("mark", { text, person, t });
    recent = [...new Set([text, ...recent])].slice(0, MOST_RECENT);
    return `Marked: ${text}`;
  });
  form.reset();
  list($("#recent"), "chip", recent, (chip, text) => {
    say(chip, text);
    chip.onclick = () => {
      form.elements.text.value = text;
      form.requestSubmit();
    };
  });
}

function participant(_, person) {
  const form = ask("participant", person, async (fields) => {
    const name = filled(fields.participant);
    const { closed } = await command("participant", { participant: name, person });
    return `${person} is now ${name ?? "unnamed"}${closed ? `; saved ${fileName(closed)}` : ""}`;
  });
  form.reset();
  $("#forget").onclick = () => {
    form.parentElement.close();
    ask("forget", person, async () => {
      const { erased } = await command("forget", { person });
      return `${person} starts afresh${erased ? ", and the profile is erased" : ""}`;
    });
  };
}

function calibrate(_, person) {
  ask("calibrate", person, async ({ seconds }, choice) => {
    const clear = choice === "clear";
    const keys = clear ? { clear } : { duration_s: seconds.valueAsNumber };
    const { people } = await command("calibrate", { person, ...keys });
    return `${clear ? "Cleared the calibration of" : "Calibrating"} ${people.join(", ")}`;
  });
}

function report(room, person) {
  const { t } = room;
  const form = ask("report", person, async (fields) => {
    const touched = Object.keys(AXES).filter((axis) => fields[axis].dataset.touched);
    const axes = Object.fromEntries(touched.map((axis) => [axis, fields[axis].valueAsNumber]));
    const emotion = filled(fields.emotion);
    if (!emotion && !touched.length) throw new Error("Choose a feeling, or move a slider.");
    const { learned } = await command("label", { emotion, ...axes, person, t });
    return `Noted for ${person}${learned ? ", and learned from" : ""}`;
  });
  list($("#feelings"), "feeling", EMOTIONS, (label, emotion) => {
    $("input", label).value = emotion;
    say($("span", label), emotion);
  });
  list($("#sliders"), "slider", Object.entries(AXES), (label, [axis, [low, high]]) => {
    const slider = $("input", label);
    slider.name = slider.ariaLabel = axis;
    slider.oninput = slider.onclick = () => (slider.dataset.touched = "yes");
    delete slider.dataset.touched;
    say($(".low", label), low);
    say($(".high", label), high);
  });
  form.reset();
}

export function wireButtons(room) {
  const actions = { record, mark, participant, calibrate, report };
  document.addEventListener("click", ({ target }) => {
    actions[target.dataset.action]?.(room, target.closest(".person")?.dataset.person ?? null);
  });
}

// The sliders. A text field holds each setting, and the server does all of the arithmetic.
"use strict";

function startSliders(form) {
  const verdict = form.querySelector(".verdict");
  const inputs = form.querySelector(".inputs");
  const issue = form.querySelector("#issue");
  const sliders = [...form.querySelectorAll(".slider")].map((box) => ({
    box,
    name: box.dataset.name,
    base: Number(box.dataset.base),
    stops: JSON.parse(box.dataset.stops),
    texts: JSON.parse(box.dataset.texts),
    range: box.querySelector("[type=range]"),
    field: box.querySelector("[type=text]"),
  }));
  const settings = () =>
    String(new URLSearchParams([...new FormData(form)].filter(([, value]) => value.trim())));
  let shown = settings();
  let fetching = false;
  let typing, resting;

  function list(element, lines) {
    const item = (line) => Object.assign(document.createElement("li"), { textContent: line, dir: "auto" });
    element.replaceChildren(...lines.map(item));
  }

  function place(slider, stop) {
    if (!slider.range) return;
    slider.range.value = stop;
    slider.range.setAttribute("aria-valuetext", slider.field.value || slider.texts[stop]);
  }

  function say(text, tone, changes) {
    verdict.className = `verdict ${tone}`;
    // A screen reader repeats whatever is written here, so only news is.
    const lines = verdict.querySelector("ul");
    if (verdict.firstElementChild.textContent !== text) verdict.firstElementChild.textContent = text;
    if (lines.textContent !== changes.join("")) list(lines, changes);
    if (issue) issue.disabled = !settings() || tone === "bad";
  }

  function show(result) {
    say(result.verdict, result.tone, result.changes);
    form.querySelector("#result").innerHTML = result.html;
    for (const slider of sliders) {
      const mistake = Object.hasOwn(result.mistakes, slider.name) ? result.mistakes[slider.name] : "";
      slider.box.querySelector(".mistake").textContent = mistake;
      slider.field.ariaInvalid = mistake ? "true" : null;
      const at = result.positions[slider.name];
      if (typeof at === "number" && shown === settings()) {
        const gaps = slider.stops.map((stop) => Math.abs(stop - at));
        place(slider, gaps.indexOf(Math.min(...gaps)));
      }
    }
  }

  async function fetched(address) {
    const reply = await fetch(address);
    if (!reply.ok) throw new Error(reply.statusText);
    return reply.json();
  }

  // One request is out at a time, and the next has the newest setting, so none pile up.
  async function redraw() {
    for (const { box, field } of sliders) box.classList.toggle("moved", Boolean(field.value.trim()));
    if (fetching || shown === settings()) return;
    fetching = true;
    clearTimeout(resting);
    inputs.ariaBusy = "true";
    try {
      while (shown !== settings()) {
        shown = settings();
        show(await fetched(`${form.action}/result?${shown}`));
      }
      resting = setTimeout(rest, 200);
    } catch {
      shown = null;
      say("The app did not answer, so the figures are out of date. Reload the page.", "bad", []);
    }
    fetching = false;
  }

  // Switch points take longer, so they wait until the hand rests.
  async function rest() {
    const asked = settings();
    history.replaceState(null, "", asked ? `?${asked}` : location.pathname);
    const visible = sliders.filter(({ box }) => !box.closest("details:not([open])"));
    const names = new URLSearchParams(visible.map(({ name }) => ["of", name]));
    inputs.ariaBusy = "true";
    const found = verdict.matches(".bad")
      ? {}
      : await fetched(`${form.action}/switches?${asked}&${names}`).catch(() => ({}));
    if (asked !== settings()) return;
    for (const { box, name } of sliders) {
      list(box.querySelector(".switches"), Object.hasOwn(found, name) ? found[name] : []);
    }
    inputs.ariaBusy = null;
  }

  function reset(slider) {
    slider.field.value = "";
    place(slider, slider.base);
  }

  for (const slider of sliders) {
    const { box, range, field } = slider;
    range?.addEventListener("input", () => {
      const stop = Number(range.value);
      field.value = stop === slider.base && "exact" in box.dataset ? "" : slider.texts[stop];
      place(slider, stop);
      redraw();
    });
    field.addEventListener("input", () => {
      if (!field.value) reset(slider);
      clearTimeout(typing);
      typing = setTimeout(redraw, 400);
    });
    box.querySelector("button").addEventListener("click", () => {
      reset(slider);
      (range ?? field).focus();
      redraw();
    });
  }
  form.querySelector("#reset").addEventListener("click", (event) => {
    event.preventDefault();
    sliders.forEach(reset);
    redraw();
  });
  form.querySelector("details")?.addEventListener("toggle", (event) => event.target.open && rest());
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    if (event.submitter === issue) location.assign(`${issue.formAction}?${settings()}`);
    else redraw();
  });
  form.querySelector(".without-script").hidden = true;
  if (issue) issue.disabled = !shown || verdict.matches(".bad");
  if (shown) rest();
}
if (document.getElementById("what-if")) startSliders(document.getElementById("what-if"));

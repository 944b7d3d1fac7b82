// Keeps a live run's page current, by server-sent events.
"use strict";

const board = document.getElementById("board");
let source = null;
let isEdited = document.querySelector("form[data-edited]") !== null;
let isLeaving = false;

function moveOn(stage) {
  source.close();
  if (isLeaving) return;
  // What somebody is writing, or has yet to read, is not taken from under them.
  if (isEdited || document.querySelector("[role=alert]")) {
    document.getElementById("moved-on").hidden = false;
  } else if (stage === "done" || stage === "unresolved") {
    location.replace(`${board.dataset.page}/paper`);
  } else {
    location.replace(stage === "gone" ? "/" : board.dataset.page);
  }
}

// A browser has only six connections to a host, so a tab that nobody sees gives its own back.
function watch() {
  source?.close();
  if (document.hidden) return;
  const offline = document.getElementById("offline");
  source = new EventSource(board.dataset.events);
  source.addEventListener("board", (event) => { board.innerHTML = event.data; });
  let warning = null;
  source.addEventListener("stage", (event) => {
    clearTimeout(warning);
    warning = null;
    offline.hidden = true;
    if (event.data !== board.dataset.stage) moveOn(event.data);
  });
  // The server ends each stream after a while, so only a lasting gap is worth a word.
  source.addEventListener("error", () => { warning ??= setTimeout(() => { offline.hidden = false; }, 5000); });
}

document.addEventListener("visibilitychange", watch);
document.addEventListener("submit", () => { isLeaving = true; });
window.addEventListener("pageshow", () => { isLeaving = false; watch(); });
document.addEventListener("input", (event) => {
  isEdited = true;
  // Writing for an option chooses it, unless the chosen one sends queries and takes this too.
  const wanted = event.target.closest("[data-for]")?.dataset.for;
  const options = event.target.form?.elements.option;
  if (wanted && options && !event.target.form.querySelector("[data-sends] :checked")) options.value = wanted;
});

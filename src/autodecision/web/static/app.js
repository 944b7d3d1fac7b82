// What every page gains from script. Each works without it.
"use strict";

function showLocalTimes(root) {
  const format = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "short" });
  for (const time of root.querySelectorAll("time[data-local]")) {
    time.textContent = format.format(new Date(time.dateTime));
  }
}
showLocalTimes(document);

// A file that is too large is refused before it is sent, so that nothing that was typed is lost.
for (const input of document.querySelectorAll("input[type=file][data-most]")) {
  input.addEventListener("change", () => {
    const fields = [...input.form.querySelectorAll("input[type=file]")];
    const total = fields.flatMap((each) => [...each.files]).reduce((sum, file) => sum + file.size, 0);
    const { most, mostEach } = input.dataset;
    const large = [...input.files].find((file) => file.size > mostEach);
    for (const each of fields) if (!each.files.length) each.setCustomValidity("");
    input.setCustomValidity(
      large ? `${large.name} is over the limit of ${mostEach / 2 ** 20} MB for one file.`
      : total > most * 0.99 ? `Send at most ${most / 1e6} MB at a time. You can add more after the check.`
      : "");
    input.reportValidity();
  });
}

// A browser cannot point at a mistake that is folded away.
document.addEventListener("invalid", (event) => event.target.closest("details")?.setAttribute("open", ""), true);

// A form whose answer takes a while says so, and is not paid for twice by a second click.
for (const form of document.querySelectorAll("form[data-waits]")) {
  const button = form.querySelector("button");
  const label = button.textContent;
  form.addEventListener("submit", () => Object.assign(button, { disabled: true, textContent: form.dataset.waits }));
  window.addEventListener("pageshow", () => Object.assign(button, { disabled: false, textContent: label }));
}

// Opens a source in a dialog, and waits for the answer to a question. Both work without script too.
"use strict";

const sourceDialog = document.getElementById("source");

document.addEventListener("click", async (event) => {
  const link = event.target.closest("a[data-source]");
  if (!link || event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  const html = await fetch(link.href).then((reply) => reply.text(), () => "");
  const sources = new DOMParser().parseFromString(html, "text/html").getElementById("sources");
  // The page itself says what went wrong.
  if (!sources) return location.assign(link.href);
  sourceDialog.lastElementChild.replaceChildren(...sources.childNodes);
  if (!sourceDialog.open) sourceDialog.showModal();
  sourceDialog.querySelector("button").focus();
  sourceDialog.scrollTop = 0;
});

sourceDialog?.addEventListener("click", (event) => {
  const box = sourceDialog.getBoundingClientRect();
  const inside = event.x >= box.left && event.x <= box.right && event.y >= box.top && event.y <= box.bottom;
  if (event.target === sourceDialog && !inside) sourceDialog.close();
});

// A second press would pay for a second question or revision.
for (const form of document.querySelectorAll("main form[method=post]")) {
  form.addEventListener("submit", () => (form.querySelector("button").disabled = true));
  addEventListener("pageshow", () => (form.querySelector("button").disabled = false));
}

async function awaitAnswers(list) {
  let shown;
  for (let awaited; (awaited = list.querySelector("[data-awaited]")); ) {
    await new Promise((resolve) => setTimeout(resolve, 1500));
    const reply = await fetch(awaited.dataset.awaited).catch(() => null);
    if (!reply || reply.status >= 500) continue;
    if (!reply.ok) return location.reload();
    const html = await reply.text();
    if (html !== shown) list.innerHTML = shown = html;
    showLocalTimes(list);
  }
}
if (document.getElementById("answers")) awaitAnswers(document.getElementById("answers"));

// Copies a new link, and reloads an invitation whose questions are not ready.
for (const button of document.querySelectorAll("[data-copy]")) {
  const field = document.getElementById(button.dataset.copy);
  button.hidden = false;
  button.addEventListener("click", async () => {
    field.select();
    await navigator.clipboard.writeText(field.value).then(
      () => { button.textContent = "Copied"; },
      () => { button.textContent = "Selected"; },
    );
  });
}
if (document.querySelector("[data-not-ready]")) setTimeout(() => location.reload(), 20000);

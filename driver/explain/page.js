document.getElementById("filters").addEventListener("change", ({ target }) => {
  for (const remark of document.querySelectorAll(`.remark.${target.value}`)) remark.hidden = !target.checked;
});

// Marks a line of the input together with the lines of the result that came from it.
document.getElementById("sides").addEventListener("click", ({ target }) => {
  const line = target.closest("[data-origin]");
  if (!line) return;
  for (const old of document.querySelectorAll(".picked")) old.classList.remove("picked");
  for (const pane of document.querySelectorAll(".pane")) {
    const related = pane.querySelectorAll(`[data-origin="${line.dataset.origin}"]`);
    for (const each of related) each.classList.add("picked");
    if (related.length && !pane.contains(line)) pane.scrollTop = related[0].offsetTop - pane.clientHeight / 3;
  }
});

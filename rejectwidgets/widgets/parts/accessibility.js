// What ipywidgets' controls lack for a keyboard and a screen reader, added to ours alone.

function nameSliders() {
  for (const handle of document.querySelectorAll(".rw [role=slider]:not([aria-label])")) {
    const label = handle.closest(".widget-slider").querySelector("label");
    handle.setAttribute("aria-label", label.textContent.trim() || label.title);
  }
}

// JupyterLab takes a list's keys for commands: an arrow would leave the cell, and X would cut it.
function keepKeysInLists(event) {
  const forNotebook = event.ctrlKey || event.metaKey || ["Enter", "Escape"].includes(event.key);
  if (event.target.matches?.(".rw select") && !forNotebook) event.stopPropagation();
}

// On import, since anywidget skips `initialize` on a slow page. Every panel brings this script.
if (!document.body.dataset.rwAccessibility) {
  document.body.dataset.rwAccessibility = "on";
  document.body.addEventListener("keydown", keepKeysInLists);
  // The style sheet gives sliders an empty animation: cheaper than observing every figure's DOM.
  document.body.addEventListener("animationstart", nameSliders);
  nameSliders();
}

export default {};

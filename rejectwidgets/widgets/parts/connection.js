const POLL_MS = 1000;
const PATIENCE_MS = 5000;
const STOPPED = `<h2>The app has stopped</h2>
<p>Your work up to that moment is saved. This page takes nothing more until the app is back.</p>
<p>Start the app again as you did before. This page will then go on by itself.</p>`;

function render({ model, el }) {
  const dialog = Object.assign(document.createElement("dialog"), { className: "rw-stopped" });
  dialog.setAttribute("role", "alertdialog");
  dialog.setAttribute("aria-label", "The app has stopped");
  el.append(dialog);

  // The dialog stops the pointer; this stops Escape and the review desk's keys.
  const hold = (event) => {
    if (!dialog.open) return;
    event.stopImmediatePropagation();
    if (event.key === "Escape") event.preventDefault();
  };
  window.addEventListener("keydown", hold, true);

  // Before Voilà's own listener, which would stop the kernel while the browser still asks.
  const askBeforeLeaving = (event) => {
    if (!model.get("unsaved") || dialog.open) return;
    event.preventDefault();
    event.stopImmediatePropagation();
  };
  window.addEventListener("beforeunload", askBeforeLeaving, true);

  function showPlace() {
    const theme = new URLSearchParams(location.search).get("theme");
    const kept = theme ? `&theme=${encodeURIComponent(theme)}` : "";
    history.replaceState(null, "", `?${model.get("place")}${kept}`);
    document.title = model.get("title");
  }
  model.on("change:place", showPlace);
  model.on("change:title", showPlace);
  showPlace();

  function stop() {
    if (dialog.open) return;
    const lost = "Your last change may not have been saved.";
    dialog.innerHTML = model.get("pending") ? STOPPED.replace(/Your work.*?\./, lost) : STOPPED;
    dialog.showModal();
  }

  const { kernelId } = JSON.parse(document.getElementById("jupyter-config-data").textContent);
  let misses = 0;
  async function watch() {
    try {
      const reply = await fetch(`/alive/${kernelId}`, { signal: AbortSignal.timeout(PATIENCE_MS) });
      misses = reply.ok && (await reply.json()).alive ? 0 : misses + 1;
      if (!misses) dialog.close();
      if (misses > 1) stop();
      if (misses > 1 && !document.hidden) return location.reload(); // a new kernel reads the work
    } catch {
      stop();
    }
    setTimeout(watch, POLL_MS);
  }
  watch();
}

export default { render };

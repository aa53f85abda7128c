const BEAT_MS = 10_000;
const IDLE_MS = 10 * 60_000; // with no key, pointer or scroll, they have left the desk
const KEY = "rejectwidgets-review";

// The tab's own comes first, so that two people's tabs keep their names. A host may forbid both.
function stored(use) {
  try {
    return use([sessionStorage, localStorage]);
  } catch {
    return null;
  }
}

function render({ model, el }) {
  const keep = () =>
    stored((places) => places.forEach((p) => p.setItem(KEY, JSON.stringify(model.get("kept")))));
  const kept = () => stored((places) => JSON.parse(places.map((p) => p.getItem(KEY)).find(Boolean)));
  model.on("change:kept", keep);

  let [inView, looking, lastUse] = [false, false, Date.now()];
  function report(isBeat) {
    const was = looking;
    looking = inView && !document.hidden && Date.now() - lastUse < IDLE_MS;
    if (!model.comm || (looking === was && !(looking && isBeat))) return;
    model.send(looking && !was ? { looking, anew: true, kept: kept() } : { looking });
  }
  function see(isInView) {
    [inView, lastUse] = [isInView, Date.now()];
    report();
  }

  const sight = new IntersectionObserver((entries) => see(entries.at(-1).isIntersecting));
  // The widget is not yet inside its panel when it is rendered.
  const attached = new ResizeObserver(() => el.closest(".rw") && sight.observe(el.closest(".rw")));
  attached.observe(el);
  const beats = setInterval(report, BEAT_MS, true);
  const listening = new AbortController();
  const options = { capture: true, passive: true, signal: listening.signal };
  for (const type of ["keydown", "pointerdown", "pointermove", "wheel", "visibilitychange"]) {
    window.addEventListener(type, () => see(inView), options);
  }
  return () => {
    for (const observer of [sight, attached]) observer.disconnect();
    listening.abort();
    clearInterval(beats);
    model.off("change:kept", keep);
    see(false);
  };
}

export default { render };

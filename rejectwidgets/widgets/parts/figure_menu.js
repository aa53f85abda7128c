const MARKUP = `<summary>Save a figure</summary><select aria-label="Which figure"></select>
  <button>SVG</button><button>PDF</button><button>PNG</button>`;

function render({ model, el }) {
  const menu = Object.assign(document.createElement("details"), { innerHTML: MARKUP });
  const which = menu.querySelector("select");
  const view = Math.random(); // a widget may be on show twice, and only the clicked one saves
  menu.className = "rw-figure-menu";
  menu.hidden = true;
  el.append(menu);

  // A figure that is shown or hidden changes its size, so the menu is there only with a figure.
  const figures = () => [...(el.closest(".rw")?.querySelectorAll(".bqplot.figure") ?? [])];
  const sizes = new ResizeObserver(() => {
    menu.hidden = !figures().some((figure) => figure.offsetWidth);
    menu.open = false;
  });
  const watch = () => figures().forEach((figure) => sizes.observe(figure));
  const onShown = ({ animationName }) => animationName === "rw-figure-shown" && watch();
  document.body.addEventListener("animationstart", onShown);
  requestAnimationFrame(watch);

  menu.ontoggle = () => menu.open && model.send({ view });
  for (const button of menu.querySelectorAll("button")) {
    button.className = "jupyter-button";
    button.onclick = () => model.send({ view, kind: button.textContent, which: which.value });
  }
  model.on("msg:custom", (answer, buffers) => {
    if (answer.view !== view) return;
    if (answer.names) {
      const options = answer.names.map((name, i) => new Option(name, i));
      which.replaceChildren(new Option("all in sight", ""), ...options);
      which.hidden = options.length < 2;
      return;
    }
    const href = URL.createObjectURL(new Blob(buffers, { type: "application/octet-stream" }));
    Object.assign(document.createElement("a"), { href, download: answer.name }).click();
    setTimeout(() => URL.revokeObjectURL(href), 60_000);
  });
  return () => {
    sizes.disconnect();
    document.body.removeEventListener("animationstart", onShown);
  };
}

export default { render };

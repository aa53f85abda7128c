// Listens on the document, as the widget is not yet inside its panel when it is rendered.
function render({ model, el }) {
  const style = el.appendChild(document.createElement("style"));
  const showKeys = () => {
    const rule = (key) => `.rw-press-${key}::before { content: "${key.toUpperCase()}"; }`;
    style.textContent = model.get("shortcuts").map(rule).join("\n");
  };
  showKeys();
  model.on("change:shortcuts", showKeys);

  let typed = "";
  model.on("change:turn", () => el.closest(".rw")?.classList.remove("rw-waiting"));

  // Otherwise JupyterLab takes a digit for its own command, which turns the cell into a heading.
  const attached = new ResizeObserver(() => {
    el.closest(".rw")?.setAttribute("tabindex", "-1");
    el.closest(".rw")?.setAttribute("data-lm-suppress-shortcuts", "true");
  });
  attached.observe(el);

  const handlers = {
    keydown(event, panel) {
      const typing = event.target.matches("input:not([type=checkbox]), select, textarea");
      if (typing && ["Enter", "Escape"].includes(event.key) && !event.isComposing) {
        panel.focus({ preventScroll: true }); // which sends the text, and frees the keys
      }
      if (typing || event.ctrlKey || event.metaKey || event.altKey) return;
      if (event.repeat && event.target.matches("button")) event.preventDefault();
      if (event.repeat || event.key === "Shift") return;
      typed += event.key.toLowerCase();
      const keys = model.get("shortcuts");
      if (keys.includes(typed)) {
        event.preventDefault();
        panel.focus({ preventScroll: true });
        const control = panel.querySelector(`.rw-press-${typed}`);
        if (!control.matches("button")) control.querySelector("input").focus();
        else if (control.offsetParent) control.click(); // a hidden button has no key
      }
      if (!keys.some((key) => key !== typed && key.startsWith(typed))) typed = "";
    },
    click(event, panel) {
      if (!event.target.closest("button.rw-press")) return;
      // A double click, or one before the kernel has replied, would answer a case unseen.
      if (panel.matches(".rw-waiting") || event.detail > 1) return event.stopImmediatePropagation();
      panel.classList.add("rw-waiting");
      model.send({ shown: panel.querySelector("[data-shown]")?.dataset.shown ?? "" });
      if (event.detail) panel.focus({ preventScroll: true });
    },
  };

  const listening = new AbortController();
  for (const [type, handle] of Object.entries(handlers)) {
    const inPanel = (event) => {
      const panel = el.closest(".rw");
      if (panel?.contains(event.target)) handle(event, panel);
    };
    document.addEventListener(type, inPanel, { capture: true, signal: listening.signal });
  }
  return () => {
    listening.abort();
    attached.disconnect();
  };
}

export default { render };

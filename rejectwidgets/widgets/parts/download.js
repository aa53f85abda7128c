function render({ model, el }) {
  const link = Object.assign(document.createElement("a"), { className: "rw-link", href: "#" });
  const size = document.createElement("span");
  const view = Math.random(); // a widget may be on show twice, and only the clicked one saves
  el.append(link, size);

  function draw() {
    const kilobytes = Math.max(1, Math.round(model.get("size") / 1000));
    link.hidden = size.hidden = !model.get("name");
    link.textContent = `Download ${model.get("name")}`;
    size.textContent = ` (${kilobytes.toLocaleString("en")} kB)`;
  }

  function save(answer, buffers) {
    if (answer.view !== view || !answer.name) return;
    const href = URL.createObjectURL(new Blob(buffers, { type: "application/octet-stream" }));
    Object.assign(document.createElement("a"), { href, download: answer.name }).click();
    setTimeout(() => URL.revokeObjectURL(href), 60_000);
  }

  link.onclick = (event) => {
    event.preventDefault();
    model.send({ view });
  };
  model.on("change:name", draw);
  model.on("change:size", draw);
  model.on("msg:custom", save);
  draw();
}

export default { render };

const CHUNK_BYTES = 4 * 2 ** 20;

function render({ model, el }) {
  const button = document.createElement("button");
  const input = Object.assign(document.createElement("input"), { type: "file", hidden: true });
  const note = Object.assign(document.createElement("span"), { className: "rw-note" });
  button.className = "jupyter-widgets jupyter-button widget-button";
  Object.assign(button, { textContent: model.get("description"), title: model.get("tooltip") });
  button.style.width = "auto";
  note.setAttribute("role", "status");
  el.append(button, input, note);

  // Each chunk waits for the kernel's answer, as comms have no backpressure.
  const waiting = [];
  model.on("msg:custom", (answer) => waiting.shift()?.(answer.received));
  const send = (about, bytes) =>
    new Promise((resolve) => {
      waiting.push(resolve);
      model.send(about, undefined, [bytes]);
    });

  let latest = null;
  async function upload(file) {
    latest = file;
    const { name, size } = file;
    if (size > model.get("max_bytes")) {
      const limit = model.get("max_bytes") / 2 ** 30;
      return `${name} is over the limit of ${limit} GB. Send a sample of its rows.`;
    }
    for (let offset = 0; offset < Math.max(size, 1); offset += CHUNK_BYTES) {
      note.textContent = `Sending ${name}: ${Math.floor((100 * offset) / (size || 1))}%`;
      const bytes = await file.slice(offset, offset + CHUNK_BYTES).arrayBuffer();
      if (latest !== file) return "";
      if (!(await send({ name, size, offset }, bytes))) return `${name} was cut off. Send it again.`;
    }
    return "";
  }

  button.onclick = () => input.click();
  input.onchange = async () => {
    const [file] = input.files;
    input.value = ""; // or choosing the same file again would be no change
    if (!file) return;
    const outcome = await upload(file).catch((error) => `${file.name}: ${error.message}`);
    if (latest === file) note.textContent = outcome;
  };
}

export default { render };

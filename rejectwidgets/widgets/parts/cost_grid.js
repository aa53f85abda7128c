const PENDING = "Marked cells are not in use yet. Enter applies them; Escape takes them back.";
const ROW_STEPS = { ArrowUp: -1, ArrowDown: 1 };

function render({ model, el }) {
  el.innerHTML = model.get("markup");
  const rows = [...el.querySelectorAll("tr:has(input)")].map((tr) => [
    ...tr.querySelectorAll("input"),
  ]);
  const inputs = rows.flat();
  const each = (visit) => rows.forEach((row, i) => row.forEach((input, j) => visit(input, i, j)));
  const placeOf = (input) => {
    const i = rows.findIndex((row) => row.includes(input));
    return [i, rows[i].indexOf(input)];
  };
  let inUse = rows.map(() => []);
  let unsent = false;
  const pending = (input, i, j) => input.value !== (inUse[i][j] ?? "");

  function write(input, value = "") {
    if (input.value === value) return;
    input.value = value;
    if (input === document.activeElement) input.select(); // or the next key would add to it
  }

  function mark() {
    each((input, i, j) => {
      input.classList.toggle("rw-edited", pending(input, i, j));
      input.style.setProperty("--rw-length", input.value.length);
    });
    el.querySelector(".rw-pending").textContent = el.querySelector(".rw-edited") ? PENDING : "";
  }

  function showCostsInUse() {
    const cells = model.get("cells");
    if (!cells.length) return;
    each((input, i, j) => {
      input.disabled = j >= cells[i].length;
      if (input.disabled || !pending(input, i, j)) write(input, cells[i][j]);
    });
    inUse = cells;
    mark();
  }

  function send(paste = {}) {
    const cells = rows.map((row) => row.filter((cell) => !cell.disabled).map((cell) => cell.value));
    unsent = false;
    model.send({ cells, ...paste });
  }

  // What was typed while the kernel worked is newer than its answer.
  function showAnswer({ sent, cells }) {
    each((input, i, j) => input.value === sent[i][j] && write(input, cells[i][j]));
    mark();
  }

  el.addEventListener("input", () => {
    unsent = true;
    mark();
  });
  el.addEventListener("focusin", ({ target }) => target.select?.());
  el.addEventListener("focusout", ({ relatedTarget }) => {
    if (unsent && !inputs.includes(relatedTarget)) send();
  });
  el.addEventListener("keydown", (event) => {
    if (!inputs.includes(event.target) || event.shiftKey || event.ctrlKey) return;
    const [i, j] = placeOf(event.target);
    if (event.key === "Enter") send();
    else if (event.key in ROW_STEPS) rows[i + ROW_STEPS[event.key]]?.[j].focus();
    else if (event.key === "Escape" && el.querySelector(".rw-edited")) {
      each((input, i, j) => write(input, inUse[i][j]));
      mark();
      send(); // the costs in use: that changes nothing, and clears the error
    } else return;
    event.preventDefault();
    event.stopPropagation();
  });
  el.addEventListener("paste", (event) => {
    const pasted = event.clipboardData.getData("text/plain");
    if (!/[\t\n]/.test(pasted.trim())) return; // one value is pasted as any text is
    event.preventDefault();
    send({ pasted, at: placeOf(event.target) });
  });
  model.on("change:cells", showCostsInUse);
  model.on("msg:custom", showAnswer);
  showCostsInUse();
}

export default { render };

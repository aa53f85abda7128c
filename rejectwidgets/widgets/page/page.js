// Nothing is decided here: the sliders pick a frame, and this draws it.
const SIDE = 1000; // of the square that holds every coordinate, with y upward
const [RIGHT, MISTAKE, REJECTION] = "012";
const [ACCEPTED, REJECTED, FAR] = [0, 1, 2];
const GREY = "#888";
const get = (id) => document.getElementById(id);
const [study, parts] = ["study", "parts"].map((id) => JSON.parse(get(id).textContent));
const colour = (k) => study.classes[k][1];

// Words only ever become text nodes.
function filled(node, attributes = {}, ...children) {
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.append(...children);
  return node;
}
const html = (tag, ...rest) => filled(document.createElement(tag), ...rest);
const svg = (tag, ...rest) => filled(document.createElementNS(get("plane").namespaceURI, tag), ...rest);
const words = (x, y, text, more) => svg("text", { x, y, ...more }, text);
const line = (d, stroke, width, more) => svg("path", { d, stroke, "stroke-width": width, ...more });

const ROUND = { "stroke-linecap": "round" };
const MARKS = {
  [RIGHT]: (at, paint) => line(at.map((p) => `M${p}h0`).join(""), paint, 4.6, ROUND),
  [REJECTION]: (at, paint) => line(at.map((p) => `M${p}m-2.5-2.5h5v5h-5z`).join(""), paint, 1.3),
  [MISTAKE]: (at, paint) => line(at.map((p) => `M${p}m-3-3l6 6m0-6l-6 6`).join(""), paint, 2, ROUND),
};
const diamond = (at, fill, size) =>
  line(`M${at}m0 ${-size}l${size} ${size}l${-size} ${size}l${-size} ${-size}z`, "var(--text)", 2, { fill });
const bayesLine = (d, k) => line(d, "var(--text)", 1, { class: "bayes", "stroke-dasharray": k ? "4 3" : "none" });

function patterns(undo) {
  const tile = { width: 6, height: 6, patternUnits: "userSpaceOnUse", patternTransform: `${undo} rotate(45)` };
  const ground = svg("rect", { width: 6, height: 6, fill: GREY, opacity: 0.14 });
  return [
    svg("pattern", { id: `kind${REJECTED}`, ...tile }, ground, line("M3 0v6", GREY, 1, { opacity: 0.5 })),
    svg("pattern", { id: `kind${FAR}`, ...tile }, line("M3 3h0", GREY, 1.5, ROUND)),
  ];
}

function drawPlane({ axes, regions, spots, outcomes, prototypes, bayes }) {
  const { clientWidth, clientHeight } = get("frame");
  const longest = Math.max(2, ...axes.ticks[1].map(([, tick]) => tick.length));
  const [left, below] = axes.titles ? [24 + 6.5 * longest, 34] : [0, 0];
  const [width, height] = [clientWidth - left, clientHeight - below];
  if (width <= 0) return;
  const at = (x, y) => [left + (x * width) / SIDE, height - (y * height) / SIDE];
  const shapes = regions.map(([label, kind, d]) =>
    kind === ACCEPTED
      ? svg("path", { d, fill: colour(label), style: "opacity: var(--fill)" })
      : svg("path", { d, fill: `url(#kind${kind})` }),
  );
  const transform = `translate(${left} ${height}) scale(${width / SIDE} ${-height / SIDE})`;
  const layers = [...patterns(`scale(${SIDE / width} ${-SIDE / height})`), svg("g", { transform }, ...shapes)];
  for (const outcome of [RIGHT, REJECTION, MISTAKE]) {
    const byClass = study.classes.map(() => []);
    study.truth.forEach((k, i) => outcomes[i] === outcome && byClass[k].push(at(spots[2 * i], spots[2 * i + 1])));
    layers.push(...byClass.map((points, k) => MARKS[outcome](points, colour(k))));
  }
  const through = (xy) => `M${xy.flatMap((x, i) => (i % 2 ? [] : [at(x, xy[i + 1])])).join("L")}`;
  layers.push(...bayes.map((lines, k) => bayesLine(lines.map(through).join(""), k)));
  const title = { class: "title" };
  let taken = -Infinity;
  function hasRoom([x, tick]) {
    const [middle, half] = [at(x, 0)[0], 3.6 * tick.length];
    if (middle - half < taken) return false;
    taken = middle + half;
    return true;
  }
  layers.push(
    ...prototypes.map(([x, y, k]) => diamond(at(x, y), colour(k), 7)),
    ...axes.names.map(([x, y, name]) => words(...at(x, y + 45), name, title)),
    ...axes.ticks[0].filter(hasRoom).map(([x, tick]) => words(at(x, 0)[0], height + 10, tick)),
    ...axes.ticks[1].map(([y, tick]) => words(left - 5, at(0, y)[1], tick, { style: "text-anchor: end" })),
  );
  if (axes.titles) {
    layers.push(
      words(left + width / 2, height + 26, axes.titles[0], title),
      words(-height / 2, 7, axes.titles[1], { ...title, transform: "rotate(-90)" }),
    );
  }
  get("plane").replaceChildren(...layers);
}

function drawKey({ prototypes, regions, theta, bayes }) {
  const [middle, soft] = [[6.5, 6.5], "var(--soft)"];
  const swatch = (fill) => svg("rect", { width: 13, height: 13, rx: 2, fill });
  const entries = study.classes.length > 13 ? [] : study.classes.map(([name, fill]) => [swatch(fill), name]);
  entries.push(...[RIGHT, MISTAKE].map((outcome) => [MARKS[outcome]([middle], soft), study.outcomes[outcome]]));
  if (theta) entries.push([MARKS[REJECTION]([middle], soft), "to a person"]);
  if (regions.some(([, kind]) => kind === FAR)) entries.push([line("M3 3h0M10 3h0M3 10h0M10 10h0", soft, 2, ROUND), "unfamiliar"]);
  if (prototypes.length) entries.push([diamond(middle, "none", 5), "prototype"]);
  bayes.forEach((lines, k) => lines.length && entries.push([bayesLine("M0 6.5h13", k), `best ${k ? "band" : "border"} (Bayes)`]));
  get("key").replaceChildren(...entries.map(([mark, name]) => html("span", {}, svg("svg", {}, mark), name)));
}

function drawCosts({ bars, curve }) {
  const longest = Math.max(...bars.map(([, , cost]) => Math.abs(cost))) || 1;
  const bar = (cost) => html("i", { style: `width: ${(100 * Math.abs(cost)) / longest}%` });
  get("bars").replaceChildren(
    ...bars.flatMap(([name, figure, cost]) => [html("span", {}, name), html("span", {}, figure), bar(cost)]),
  );
  get("curve").replaceChildren();
  if (!curve?.heights.length) return;
  const at = (x, y) => [2 + (216 * x) / SIDE, 66 - (62 * y) / SIDE];
  const points = curve.heights.map((y, i, all) => at((SIDE * i) / (all.length - 1), y));
  get("curve").append(
    line("M2 0V66H218", "var(--line)", 1),
    line(`M${points.join("L")}`, GREY, 1.5),
    line(`M${at(...curve.rule)}h0`, "var(--accent)", 9, ROUND),
    words(10, 76, "0%"),
    words(106, 76, "cost by share reviewed"),
    words(204, 76, "100%"),
  );
}

function draw() {
  const index = inputs.reduce((sum, input) => sum * (+input.max + 1) + +input.value, 0);
  const frame = Object.fromEntries(Object.entries(study.frames[index]).map(([key, i]) => [key, parts[i]]));
  inputs.forEach((input, i) => {
    outputs[i].value = input.ariaValueText = study.sliders[i].labels[input.value];
  });
  // A line for each clause, so that no slider moves under the pointer as the words change.
  get("answer").replaceChildren(...frame.answer.split(/(?<=; )/).map((clause) => html("span", {}, clause)));
  document.body.classList.toggle("refused", !frame.regions);
  if (!frame.regions) return;
  get("month").textContent = frame.month;
  get("theta").textContent = frame.theta && `A case goes to a person above this doubt: ${frame.theta}.`;
  drawKey(frame);
  drawCosts(frame);
  drawPlane(frame);
}

function playButton(input) {
  const button = html("button", {}, "Play");
  let timer = null;
  function stop() {
    clearInterval(timer);
    [timer, button.textContent] = [null, "Play"];
  }
  function show(position) {
    input.value = position;
    if (input.value === input.max) stop();
    draw();
  }
  button.onclick = () => {
    if (timer) return stop();
    [timer, button.textContent] = [setInterval(() => show(+input.value + 1), 450), "Pause"];
    if (input.value === input.max) show(0);
  };
  input.addEventListener("input", stop);
  return button;
}

const outputs = study.sliders.map(() => html("output"));
const inputs = study.sliders.map(({ name, labels, start, plays }, i) => {
  const range = { type: "range", max: labels.length - 1, value: start, autocomplete: "off" };
  const input = html("input", { id: `slider${i}`, ...range });
  const track = html("div", {}, ...(plays ? [playButton(input)] : []), input);
  const label = html("label", { for: input.id }, name);
  if (labels.length > 1) get("sliders").prepend(html("div", { class: "slider" }, label, outputs[i], track));
  input.addEventListener("input", draw);
  return input;
});

document.title = study.title;
get("note").textContent = study.note;
get("warnings").firstChild.textContent = `Warnings: ${study.warnings.length}`;
get("warnings").append(...study.warnings.map((warning) => html("p", {}, warning)));
if (!study.warnings.length) get("warnings").remove();
draw();
new ResizeObserver(draw).observe(get("frame"));

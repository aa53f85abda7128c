// The explorer's points and prototypes, over its figure. Coordinates are shares of the plot area.

const [RIGHT, MISTAKE, REJECTION] = [0, 1, 2];
const POINT_BYTES = 15; // see POINT in point_layer.py
const RADII = [2, 4.5, 4.5]; // of each outcome's symbol, in pixels
const REACH = 4; // pixels beyond a symbol that still count as on it
const SLOP = 4; // pixels that the pointer may move in a click
const MOVE_INTERVAL = 80; // milliseconds between the messages of a drag
const TURNS = 5; // that the colours take in being drawn, so that none covers the others
const KEY_STEP = 0.01;
const BRUSH_STEP = 0.025;
const LEAST_RADIUS = 6; // pixels
const [FIRST_DAB, NEXT_DABS] = [6, 2]; // points
const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, 1], ArrowDown: [0, -1] };

const circle = (r) => `m${-r} 0a${r} ${r} 0 1 0 ${2 * r} 0a${r} ${r} 0 1 0 ${-2 * r} 0`;
const diamond = (r) => `M0 ${-r}L${0.7 * r} 0L0 ${r}L${-0.7 * r} 0z`;
const [DOT, BOX, CROSS] = ["h0", "m-3.5 -3.5h7v7h-7z", "m-3 -3l6 6m0 -6l-6 6"];
const gaussian = () =>
  Math.sqrt(-2 * Math.log(1 - Math.random())) * Math.cos(2 * Math.PI * Math.random());
const clamp = (share) => Math.min(1, Math.max(0, share));

function element(tag, attributes = {}, text = "") {
  const made = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value);
  made.textContent = text;
  return made;
}

function readPoints(bytes) {
  return Array.from({ length: bytes.byteLength / POINT_BYTES }, (_, i) => {
    const start = i * POINT_BYTES;
    const [x, y] = [0, 4].map((offset) => bytes.getFloat32(start + offset, true));
    const [colour, outcome, ring] = [12, 13, 14].map((offset) => bytes.getUint8(start + offset));
    return { x, y, position: bytes.getUint32(start + 8, true), colour, outcome, ring };
  });
}

function render({ model, el }) {
  const area = Object.assign(document.createElement("div"), { className: "rw-area", tabIndex: 0 });
  const hint = Object.assign(document.createElement("div"), { className: "rw-hint" });
  const [dots, marks, prototypes] = ["rw-points", "", ""].map((c) => element("g", { class: c }));
  const path = (name) => element("path", { class: `rw-${name}` });
  const [box, cursor, tip] = ["brush", "cursor", "tip"].map(path);
  const [svg, style] = [element("svg"), document.createElement("style")];
  svg.append(dots, marks, prototypes, box, cursor, tip);
  area.append(svg, hint);
  el.append(Object.assign(style, { textContent: model.get("css") }), area);
  area.setAttribute("role", "application");
  area.setAttribute("aria-label", model.get("help"));
  area.dataset.lmSuppressShortcuts = "true"; // or JupyterLab takes the arrows
  hint.setAttribute("role", "status");

  let [width, height, points] = [0, 0, []];
  let current = null; // the point under the pointer, or the one that the keys are at
  let anchor = null; // where a selection by keys began
  let press = null; // the gesture under way
  let wet = []; // the strokes that the kernel has yet to answer
  let tipAt = [0.5, 0.5]; // where the brush is
  const brush = () => model.get("marks").paint;
  const gap = ([x, y], [u, v]) => Math.hypot((x - u) * width, (y - v) * height);
  const pick = (position) => model.send({ type: "pick", position });
  const xy = (x, y) => `${(x * width).toFixed(1)} ${((1 - y) * height).toFixed(1)}`;

  // One path for each symbol and colour: an element for each point is slow to update.
  function drawPoints() {
    const palette = model.get("palette");
    const paths = { dot: [], box: [], halo: [], cross: [], ring: [], case: [] };
    for (const [i, { x, y, outcome, ring, ...point }] of withWet().entries()) {
      const colour = point.colour + palette.length * (i % TURNS);
      const at = `M${xy(x, y)}`;
      const add = (kind, k, symbol) => (paths[kind][k] = (paths[kind][k] ?? "") + at + symbol);
      if (outcome !== MISTAKE) add("dot", colour, DOT);
      if (outcome === REJECTION) add("box", colour, BOX);
      if (outcome === MISTAKE) add("halo", 0, CROSS), add("cross", colour, CROSS);
      if (ring) add(...(ring === 1 ? ["ring", 0, circle(5.5)] : ["case", 0, circle(9)]));
    }
    const drawn = Object.entries(paths).flatMap(([kind, byColour]) =>
      byColour.flatMap((d, k) =>
        element("path", { class: `rw-${kind}`, stroke: palette[k % palette.length], d }),
      ),
    );
    dots.replaceChildren(...drawn);
  }

  function withWet() {
    return wet.reduce((shown, { colour, spots, radius }) => {
      const isSpared = ({ x, y }) => spots.every((spot) => gap(spot, [x, y]) > radius);
      if (colour === null) return shown.filter(isSpared);
      return shown.concat(spots.map(([x, y]) => ({ x, y, colour, outcome: RIGHT })));
    }, points);
  }

  function newStroke() {
    const { colour, radius } = brush();
    const id = performance.timeOrigin + performance.now();
    wet.push({ id, colour, single: !radius, radius: Math.max(radius, LEAST_RADIUS), spots: [] });
    return wet.at(-1);
  }

  function dab(stroke, [x, y]) {
    const { colour, single, radius, last } = stroke;
    const strewn = () => [x, y].map((at, k) => at + (gaussian() * radius) / 2 / [width, height][k]);
    const isInside = (spot) => spot.every((share) => Math.abs(share - 0.5) < 0.495);
    const spray = single ? [[x, y]] : Array.from({ length: last ? NEXT_DABS : FIRST_DAB }, strewn);
    stroke.spots.push(...(colour === null ? [[x, y]] : spray.filter(isInside)));
    stroke.last = [x, y];
  }

  // Dabs are evenly spaced, however fast the pointer goes.
  function extend(stroke, to) {
    const spacing = stroke.single && stroke.colour !== null ? 14 : stroke.radius / 3;
    if (!stroke.last) dab(stroke, to);
    for (let left; (left = gap(stroke.last, to)) >= spacing; ) {
      dab(stroke, stroke.last.map((from, k) => from + ((to[k] - from) * spacing) / left));
    }
    drawPoints();
  }

  function sendStroke({ id, spots, radius }) {
    model.send({ type: "stroke", id, spots, reach: [radius / width, radius / height] });
  }

  function putTip(at) {
    tipAt = at ?? tipAt;
    const outline = at && brush() && circle(Math.max(brush().radius, LEAST_RADIUS));
    tip.setAttribute("d", outline ? `M${xy(...at)}${outline}` : "");
  }

  function paintByKey({ key, shiftKey, ctrlKey, metaKey }) {
    const arrow = ARROWS[key];
    if (arrow) putTip(tipAt.map((share, k) => clamp(share + BRUSH_STEP * arrow[k])));
    if (arrow ? shiftKey : key === "Enter" || key === " ") {
      const stroke = newStroke();
      extend(stroke, tipAt);
      sendStroke(stroke);
    } else if (key === "z" && (ctrlKey || metaKey)) model.send({ type: "undo" });
    else return Boolean(arrow);
    return true;
  }

  function drawMarks() {
    const { margin, names, spot, brush, diamonds, movable, bayes, paint } = model.get("marks");
    area.style.inset = margin.map((pixels) => `${pixels}px`).join(" ");
    area.style.touchAction = paint ? "none" : "";
    const line = (spots) => `M${spots.map((spot) => xy(...spot)).join(" ")}`;
    marks.replaceChildren(
      ...["rw-border", "rw-band"].map((kind, k) =>
        element("path", { class: kind, d: bayes[k].map(line).join("") }),
      ),
      ...names.map(([x, y, name]) =>
        element("text", { transform: `translate(${xy(x, y)})`, y: -14 }, name),
      ),
      element("path", { class: "rw-case", d: spot ? `M${xy(...spot)}${circle(9)}` : "" }),
    );
    if (!press) drawBox(brush);
    const waiting = wet.filter(({ id }) => paint && id > paint.done);
    if (waiting.length < wet.length) (wet = waiting), drawPoints();
    // The elements stay, so that a diamond keeps the focus and the pointer.
    while (prototypes.children.length > diamonds.length) prototypes.lastChild.remove();
    while (prototypes.children.length < diamonds.length) prototypes.append(newDiamond());
    diamonds.forEach((about, i) => {
      const mark = prototypes.children[i];
      mark.setAttribute("class", `rw-prototype ${about.clamped ? "rw-clamped" : ""}`);
      mark.setAttribute("d", diamond(diamonds.length <= 10 ? 10 : 7));
      mark.style.color = about.colour;
      mark.firstChild.textContent = about.name;
      movable ? mark.setAttribute("tabindex", 0) : mark.removeAttribute("tabindex");
      if (press?.mark !== mark) putDiamond(Object.assign(mark, { index: about.index }), about.at);
    });
  }

  function newDiamond() {
    const mark = element("path", { role: "img" });
    mark.append(element("title"));
    mark.onfocus = () => (mark.gesture = Math.random()); // the moves of one gesture undo together
    return mark;
  }

  function putDiamond(mark, at) {
    mark.at = at.map(clamp);
    mark.setAttribute("transform", `translate(${xy(...mark.at)})`);
  }

  function sendMove({ index, at, gesture }, done) {
    model.send({ type: "move", index, at, gesture, done });
  }

  function drawBox(corners) {
    const [[x0, y0], [x1, y1]] = corners ?? [[], []];
    const outline = `M${xy(x0, y0)} ${xy(x1, y0)} ${xy(x1, y1)} ${xy(x0, y1)}z`;
    box.setAttribute("d", corners ? outline : "");
  }

  function turnTo(point) {
    if (point?.position === current?.position) return;
    current = point;
    hint.textContent = "";
    cursor.setAttribute("d", point ? `M${xy(point.x, point.y)}${circle(7)}` : "");
    if (point) model.send({ type: "hover", position: point.position });
  }

  function showHint({ position, words }) {
    if (position !== current?.position) return;
    const { x, y } = current;
    hint.textContent = words;
    hint.style.left = `${x * 100}%`;
    hint.style.top = `${(1 - y) * 100}%`;
    hint.style.translate = `${-x * 100}% ${y > 0.5 ? "12px" : "calc(-100% - 12px)"}`;
  }

  // Boxes and crosses lie on top, so the distance counts from a symbol's edge.
  function nearest([x, y]) {
    let [best, least] = [null, REACH];
    for (const point of points) {
      const distance = gap([point.x, point.y], [x, y]) - RADII[point.outcome];
      if (distance < least) [best, least] = [point, distance];
    }
    return best;
  }

  function pointer(event) {
    const { left, bottom, width, height } = area.getBoundingClientRect();
    return [(event.clientX - left) / width, (bottom - event.clientY) / height];
  }

  area.onpointerdown = (event) => {
    if (event.button) return;
    const mark = event.target.closest(".rw-prototype[tabindex]");
    press = { from: pointer(event), mark, start: mark?.at, moved: false, sent: 0 };
    if (mark) mark.gesture = Math.random();
    if (brush()) extend((press.stroke = newStroke()), press.from);
    area.setPointerCapture(event.pointerId);
  };

  area.onpointermove = (event) => {
    const to = pointer(event);
    putTip(to);
    if (!press) return turnTo(brush() ? null : nearest(to));
    if (press.stroke) return extend(press.stroke, to);
    const [dx, dy] = [to[0] - press.from[0], to[1] - press.from[1]];
    press.moved ||= Math.hypot(dx * width, dy * height) > SLOP;
    if (!press.moved) return;
    turnTo(null);
    if (!press.mark) return drawBox([press.from, to.map(clamp)]);
    putDiamond(press.mark, [press.start[0] + dx, press.start[1] + dy]);
    if (event.timeStamp - press.sent < MOVE_INTERVAL) return;
    press.sent = event.timeStamp;
    sendMove(press.mark, false);
  };

  area.onpointerup = area.onpointercancel = (event) => {
    if (!press) return;
    const { from, mark, moved, stroke } = press;
    press = null;
    if (stroke) sendStroke(stroke);
    else if (moved && mark) sendMove(mark, true);
    else if (event.type === "pointercancel") drawMarks();
    else if (moved) model.send({ type: "brush", corners: [from, pointer(event).map(clamp)] });
    else if (nearest(from)) pick(nearest(from).position);
    else model.send({ type: "spot", at: from });
  };

  area.onpointerleave = area.onblur = () => (turnTo(null), putTip(null));
  area.onfocus = () => putTip(tipAt);

  // Left and right go through all points; up and down through the mistakes and rejections.
  function step([across, up], selects) {
    const visited = (p) => across || p.outcome !== RIGHT || p.position === current?.position;
    const line = points.filter(visited).sort((a, b) => a.x - b.x);
    const [now, by] = [line.findIndex((p) => p.position === current?.position), across - up];
    anchor = selects ? (anchor ?? current) : null;
    turnTo(line.at(now < 0 ? Math.min(by, 0) : (now + by) % line.length) ?? null);
    if (!anchor || !current) return;
    const [low, high] = [Math.min(anchor.x, current.x), Math.max(anchor.x, current.x)];
    model.send({ type: "brush", corners: [[low - 1e-6, 0], [high + 1e-6, 1]] });
  }

  area.onkeydown = (event) => {
    const [arrow, mark] = [ARROWS[event.key], event.target.closest(".rw-prototype")];
    if (brush()) {
      if (!paintByKey(event)) return;
    } else if (arrow && mark) {
      putDiamond(mark, mark.at.map((share, axis) => share + KEY_STEP * arrow[axis]));
      sendMove(mark, true);
    } else if (arrow) step(arrow, event.shiftKey);
    else if (event.key === "Escape") pick(null);
    else if (event.key === "Enter" && current) pick(current.position);
    else return;
    event.preventDefault();
    event.stopPropagation();
  };

  function takePoints() {
    points = readPoints(model.get("points"));
    const same = points.find((point) => point.position === current?.position);
    current = null;
    cursor.setAttribute("d", "");
    hint.textContent = "";
    turnTo(same ?? null);
    drawPoints();
  }

  const resizing = new ResizeObserver(([{ contentRect }]) => {
    ({ width, height } = contentRect);
    drawPoints();
    drawMarks();
  });
  resizing.observe(area);
  model.on("change:points", takePoints);
  model.on("change:marks", drawMarks);
  model.on("msg:custom", showHint);
  takePoints();
  drawMarks();
  return () => resizing.disconnect();
}

export default { render };

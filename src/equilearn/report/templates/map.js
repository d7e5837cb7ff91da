"use strict";
const element = (id) => document.getElementById(id);
const data = JSON.parse(element("map-data").textContent);
const canvas = element("map"), pen = canvas.getContext("2d");
const details = element("details"), slider = element("slider");

function unpack(text) {
  const bytes = atob(text), codes = new Uint16Array(bytes.length / 2);
  return codes.map((_, i) => bytes.charCodeAt(2 * i) | (bytes.charCodeAt(2 * i + 1) << 8));
}

function quantity(name) {
  const { most, codes } = data.quantities[name];
  return Float64Array.from(unpack(codes), (code) =>
    code === data.top ? NaN : code && most * 2 ** ((code + 1 - data.top) / data.steps));
}

const ends = unpack(data.ends), lanes = unpack(data.lanes), count = lanes.length;
const [flow, time, capacity, freeTime] = ["flow", "time", "capacity", "free_time"].map(quantity);
const small = count <= 100;
// Where each link was last drawn, as x0, y0, x1, y1; NaN if it was not.
const drawn = new Float32Array(4 * count);
let view, waiting = false, grabbed = null;

const frameStart = () => (slider ? slider.value * count : 0);

function draw() {
  waiting = false;
  const width = canvas.clientWidth, height = canvas.clientHeight, first = frameStart();
  canvas.width = width * devicePixelRatio;
  canvas.height = height * devicePixelRatio;
  pen.scale(devicePixelRatio, devicePixelRatio);
  const margin = small ? 80 : 16;
  const fit = Math.min((width - margin) / data.size[0], (height - margin) / data.size[1], 1e4);
  const scale = fit * view.zoom;
  const across = (code) => width / 2 + view.x + (code / data.top - data.size[0] / 2) * scale;
  const down = (code) => height / 2 + view.y - (code / data.top - data.size[1] / 2) * scale;
  const widest = Math.min(12, Math.max(2, (0.55 * scale) / Math.sqrt(count)));
  // One path for each colour and width, since a stroke for each link is slow.
  const paths = new Map();
  drawn.fill(NaN);
  for (let i = 0; i < count; i++) {
    if (ends[4 * i] === data.top) continue;
    const x0 = across(ends[4 * i]), y0 = down(ends[4 * i + 1]);
    const x1 = across(ends[4 * i + 2]), y1 = down(ends[4 * i + 3]);
    if (Math.max(x0, x1) < 0 || Math.min(x0, x1) > width) continue;
    if (Math.max(y0, y1) < 0 || Math.min(y0, y1) > height) continue;
    const grade = Math.ceil(16 * Math.min(1, (flow[first + i] / data.widest) ** 0.7) - 1e-3);
    const colour = data.limits.filter((limit) => time[first + i] > limit * freeTime[i]).length;
    // Traffic keeps right, so that the two directions of a road lie side by side.
    const aside = ((widest * grade) / 32 + 0.2 + lanes[i] * (widest + 3)) / (Math.hypot(x1 - x0, y1 - y0) || 1);
    const dx = (y0 - y1) * aside, dy = (x1 - x0) * aside, key = 32 * colour + grade;
    drawn.set([x0 + dx, y0 + dy, x1 + dx, y1 + dy], 4 * i);
    if (!paths.has(key)) paths.set(key, new Path2D());
    paths.get(key).moveTo(x0 + dx, y0 + dy);
    paths.get(key).lineTo(x1 + dx, y1 + dy);
  }
  pen.lineCap = "round";
  for (const key of [...paths.keys()].sort((a, b) => a - b)) {
    pen.strokeStyle = data.colours[key >> 5];
    pen.lineWidth = Math.max(small ? 1 : 0.35, (widest * (key % 32)) / 16);
    pen.stroke(paths.get(key));
  }
  if (small) drawArrows();
  if (small) drawNodes(across, down);
  if (slider) element("round").value = data.rounds[slider.value].toLocaleString("en");
}

function drawArrows() {
  pen.fillStyle = "#1c2630";
  for (let i = 0; i < count; i++) {
    const [x0, y0, x1, y1] = drawn.subarray(4 * i, 4 * i + 4);
    if (!(Math.hypot(x1 - x0, y1 - y0) > 60)) continue;
    pen.save();
    pen.translate(0.4 * x0 + 0.6 * x1, 0.4 * y0 + 0.6 * y1);
    pen.rotate(Math.atan2(y1 - y0, x1 - x0));
    const arrow = new Path2D("M5 0L-4 4V-4Z");
    Object.assign(pen, { lineWidth: 2, strokeStyle: "#fff" });
    pen.stroke(arrow);
    pen.fill(arrow);
    pen.restore();
  }
}

function drawNodes(across, down) {
  Object.assign(pen, { font: "12px system-ui", textAlign: "center", textBaseline: "middle" });
  Object.assign(pen, { lineWidth: 1, strokeStyle: "#55626e" });
  const radius = count <= 20 ? 15 : 10;
  for (let end = 0; end < 2 * count; end++) {
    if (ends[2 * end] === data.top) continue;
    const x = across(ends[2 * end]), y = down(ends[2 * end + 1]);
    pen.beginPath();
    pen.arc(x, y, radius, 0, 2 * Math.PI);
    pen.fillStyle = "#fff";
    pen.fill();
    pen.stroke();
    pen.fillStyle = "#1c2630";
    pen.fillText(data.ids[end % 2 ? "to" : "from"][end >> 1].slice(0, 6), x, y + 1, 2 * radius - 3);
  }
}

function redraw() {
  details.hidden = true;
  if (!waiting) requestAnimationFrame(draw);
  waiting = true;
}

function reset() {
  view = { zoom: 1, x: 0, y: 0 };
  canvas.style.touchAction = "";
  redraw();
}

// The point (x, y) from the middle of the map stays where it is.
function zoom(factor, x = 0, y = 0) {
  const next = Math.min(view.zoom * factor, 500), by = next / view.zoom;
  if (next <= 1) return reset();
  view = { zoom: next, x: x + (view.x - x) * by, y: y + (view.y - y) * by };
  canvas.style.touchAction = "none";
  redraw();
}

function nearest(x, y) {
  let best = -1, least = 14;
  for (let i = 0; i < count; i++) {
    const px = x - drawn[4 * i], py = y - drawn[4 * i + 1];
    const dx = drawn[4 * i + 2] - drawn[4 * i], dy = drawn[4 * i + 3] - drawn[4 * i + 1];
    const along = Math.min(1, Math.max(0, (px * dx + py * dy) / (dx * dx + dy * dy || 1)));
    const distance = Math.hypot(px - along * dx, py - along * dy);
    if (distance < least) [best, least] = [i, distance];
  }
  return best;
}

function describe({ offsetX: x, offsetY: y }) {
  const i = nearest(x, y), at = frameStart() + i;
  details.hidden = i < 0;
  if (i < 0) return;
  const shown = (value) =>
    isNaN(value) ? "unknown" : value.toLocaleString("en", { maximumSignificantDigits: 3 });
  details.textContent = `Link ${data.ids.link_id[i]}: ${data.ids.from[i]} → ${data.ids.to[i]}
    Flow ${shown(flow[at])}, capacity ${shown(capacity[i])}
    Time ${shown(time[at])}, when empty ${shown(freeTime[i])}`;
  details.style.left = `${Math.max(0, Math.min(x + 12, canvas.clientWidth - details.offsetWidth))}px`;
  details.style.top = `${y > details.offsetHeight + 12 ? y - details.offsetHeight - 12 : y + 16}px`;
}

canvas.onpointerdown = (event) => {
  grabbed = { x: event.clientX - view.x, y: event.clientY - view.y };
  canvas.setPointerCapture(event.pointerId);
  describe(event);
};
canvas.onpointermove = (event) => {
  if (!grabbed) return describe(event);
  Object.assign(view, { x: event.clientX - grabbed.x, y: event.clientY - grabbed.y });
  redraw();
};
canvas.onpointerup = canvas.onpointercancel = () => (grabbed = null);
canvas.onmouseleave = () => (details.hidden = true);
canvas.onwheel = (event) => {
  // With the whole network in view, scrolling down moves the page.
  if (view.zoom === 1 && event.deltaY >= 0) return;
  event.preventDefault();
  const x = event.offsetX - canvas.clientWidth / 2, y = event.offsetY - canvas.clientHeight / 2;
  zoom(Math.exp(-event.deltaY * (event.deltaMode ? 0.05 : 0.003)), x, y);
};
element("zoom-in").onclick = () => zoom(2);
element("zoom-out").onclick = () => zoom(0.5);
element("zoom-reset").onclick = reset;
if (slider) slider.oninput = redraw;
new ResizeObserver(redraw).observe(canvas);
reset();

// Draws the report's map on a canvas, with zooming, dragging and a slider over the rounds.
// map_data.py packs the numbers that it reads.
"use strict";

// A network with at most this many links has room for arrows and the names of nodes.
const MOST_LABELLED_LINKS = 100;
// Widths are rounded to this many grades, so that many links can share one stroke.
const GRADES = 16;
const MOST_ZOOM = 500;
// In pixels: the limits of the busiest link's width, the space between parallel links, the
// shortest link that gets an arrow, and how near the pointer must be to a link.
const WIDEST_LIMITS = [2, 12], SPACING = 3, ARROW_ROOM = 60, POINTER_REACH = 14;
// The busiest link's width, as a share of the typical distance between links.
const WIDTH_SHARE = 0.55;
// Keeps the scale finite for a network whose nodes all lie at one point.
const LARGEST_FIT = 1e4;
// The logarithm of the zoom for each line or pixel that the wheel turns.
const ZOOM_PER_LINE = 0.05, ZOOM_PER_PIXEL = 0.003;

const clamp = (value, low, high) => Math.min(high, Math.max(low, value));
const element = (id) => document.getElementById(id);
const data = JSON.parse(element("map-data").textContent);
const canvas = element("map"), context = canvas.getContext("2d");
const details = element("details"), slider = element("slider");

// From base64 text to 16-bit codes, with the low byte first.
function unpack(text) {
  const bytes = atob(text), codes = new Uint16Array(bytes.length / 2);
  return codes.map((_, i) => bytes.charCodeAt(2 * i) | (bytes.charCodeAt(2 * i + 1) << 8));
}

// From logarithmic codes to the values that they stand for.
function quantity(name) {
  const { largest, codes } = data.quantities[name];
  return Float64Array.from(unpack(codes), (code) =>
    code === data.missing ? NaN : code && largest * 2 ** ((code + 1 - data.missing) / data.codes_per_doubling));
}

const ends = unpack(data.ends), parallelRank = unpack(data.parallel_rank);
const count = parallelRank.length;
const [flow, time, capacity, freeTime] = ["flow", "time", "capacity", "free_time"].map(quantity);
const small = count <= MOST_LABELLED_LINKS;
// Where each link was last drawn, as x0, y0, x1, y1; NaN if it was not.
const drawn = new Float32Array(4 * count);
let view, waiting = false, grabbed = null;

// Where the slider's round starts in `flow` and `time`.
const frameStart = () => (slider ? slider.value * count : 0);

function draw() {
  waiting = false;
  const width = canvas.clientWidth, height = canvas.clientHeight, first = frameStart();
  canvas.width = width * devicePixelRatio;
  canvas.height = height * devicePixelRatio;
  context.scale(devicePixelRatio, devicePixelRatio);
  const margin = small ? 80 : 16;
  const fit = Math.min((width - margin) / data.size[0], (height - margin) / data.size[1], LARGEST_FIT);
  const scale = fit * view.zoom;
  const toX = (code) => width / 2 + view.x + (code / data.missing - data.size[0] / 2) * scale;
  const toY = (code) => height / 2 + view.y - (code / data.missing - data.size[1] / 2) * scale;
  const widest = clamp((WIDTH_SHARE * scale) / Math.sqrt(count), ...WIDEST_LIMITS);
  // One path for each colour and width, since a stroke for each link is slow.
  const paths = new Map();
  drawn.fill(NaN);
  for (let i = 0; i < count; i++) {
    if (ends[4 * i] === data.missing) continue;
    const x0 = toX(ends[4 * i]), y0 = toY(ends[4 * i + 1]);
    const x1 = toX(ends[4 * i + 2]), y1 = toY(ends[4 * i + 3]);
    if (Math.max(x0, x1) < 0 || Math.min(x0, x1) > width) continue;
    if (Math.max(y0, y1) < 0 || Math.min(y0, y1) > height) continue;
    const share = Math.min(1, (flow[first + i] / data.largest_flow) ** data.flow_exponent);
    const grade = Math.ceil(GRADES * share - 1e-3); // a flow that is all but 0 counts as none
    const colour = data.limits.filter((limit) => time[first + i] > limit * freeTime[i]).length;
    // Traffic keeps right, so that the two directions of a road lie side by side.
    const offset = (widest * grade) / GRADES / 2 + 0.2 + parallelRank[i] * (widest + SPACING);
    const aside = offset / (Math.hypot(x1 - x0, y1 - y0) || 1);
    const dx = (y0 - y1) * aside, dy = (x1 - x0) * aside;
    // Keys sort by colour first, so that congested links lie on top.
    const key = (GRADES + 1) * colour + grade;
    drawn.set([x0 + dx, y0 + dy, x1 + dx, y1 + dy], 4 * i);
    if (!paths.has(key)) paths.set(key, new Path2D());
    paths.get(key).moveTo(x0 + dx, y0 + dy);
    paths.get(key).lineTo(x1 + dx, y1 + dy);
  }
  context.lineCap = "round";
  for (const key of [...paths.keys()].sort((a, b) => a - b)) {
    context.strokeStyle = data.colours[Math.floor(key / (GRADES + 1))];
    context.lineWidth = Math.max(small ? 1 : 0.35, (widest * (key % (GRADES + 1))) / GRADES);
    context.stroke(paths.get(key));
  }
  if (small) drawArrows();
  if (small) drawNodes(toX, toY);
  if (slider) element("round").value = data.rounds[slider.value].toLocaleString("en");
}

function drawArrows() {
  context.fillStyle = "#1c2630";
  for (let i = 0; i < count; i++) {
    const [x0, y0, x1, y1] = drawn.subarray(4 * i, 4 * i + 4);
    if (!(Math.hypot(x1 - x0, y1 - y0) > ARROW_ROOM)) continue;
    context.save();
    context.translate(0.4 * x0 + 0.6 * x1, 0.4 * y0 + 0.6 * y1);
    context.rotate(Math.atan2(y1 - y0, x1 - x0));
    const arrow = new Path2D("M5 0L-4 4V-4Z");
    Object.assign(context, { lineWidth: 2, strokeStyle: "#fff" });
    context.stroke(arrow);
    context.fill(arrow);
    context.restore();
  }
}

function drawNodes(toX, toY) {
  Object.assign(context, { font: "12px system-ui", textAlign: "center", textBaseline: "middle" });
  Object.assign(context, { lineWidth: 1, strokeStyle: "#55626e" });
  const radius = count <= 20 ? 15 : 10;
  for (let end = 0; end < 2 * count; end++) {
    if (ends[2 * end] === data.missing) continue;
    const x = toX(ends[2 * end]), y = toY(ends[2 * end + 1]);
    context.beginPath();
    context.arc(x, y, radius, 0, 2 * Math.PI);
    context.fillStyle = "#fff";
    context.fill();
    context.stroke();
    context.fillStyle = "#1c2630";
    context.fillText(data.ids[end % 2 ? "to" : "from"][end >> 1].slice(0, 6), x, y + 1, 2 * radius - 3);
  }
}

// Draws at most once for each refresh of the screen.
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
  const next = Math.min(view.zoom * factor, MOST_ZOOM), by = next / view.zoom;
  if (next <= 1) return reset();
  view = { zoom: next, x: x + (view.x - x) * by, y: y + (view.y - y) * by };
  canvas.style.touchAction = "none";
  redraw();
}

// The link that is nearest to a point of the canvas, or -1 if none is within reach.
function nearest(x, y) {
  let best = -1, least = POINTER_REACH;
  for (let i = 0; i < count; i++) {
    const px = x - drawn[4 * i], py = y - drawn[4 * i + 1];
    const dx = drawn[4 * i + 2] - drawn[4 * i], dy = drawn[4 * i + 3] - drawn[4 * i + 1];
    const along = clamp((px * dx + py * dy) / (dx * dx + dy * dy || 1), 0, 1);
    const distance = Math.hypot(px - along * dx, py - along * dy);
    if (distance < least) [best, least] = [i, distance];
  }
  return best;
}

function showDetails({ offsetX: x, offsetY: y }) {
  const i = nearest(x, y), at = frameStart() + i;
  details.hidden = i < 0;
  if (i < 0) return;
  const shown = (value) =>
    isNaN(value) ? "unknown" : value.toLocaleString("en", { maximumSignificantDigits: 3 });
  details.textContent = `Link ${data.ids.link_id[i]}: ${data.ids.from[i]} → ${data.ids.to[i]}
    Flow ${shown(flow[at])}, capacity ${isNaN(capacity[i]) ? "unlimited" : shown(capacity[i])}
    Time ${shown(time[at])}, when empty ${shown(freeTime[i])}`;
  details.style.left = `${Math.max(0, Math.min(x + 12, canvas.clientWidth - details.offsetWidth))}px`;
  details.style.top = `${y > details.offsetHeight + 12 ? y - details.offsetHeight - 12 : y + 16}px`;
}

canvas.onpointerdown = (event) => {
  grabbed = { x: event.clientX - view.x, y: event.clientY - view.y };
  canvas.setPointerCapture(event.pointerId);
  showDetails(event);
};
canvas.onpointermove = (event) => {
  if (!grabbed) return showDetails(event);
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
  zoom(Math.exp(-event.deltaY * (event.deltaMode ? ZOOM_PER_LINE : ZOOM_PER_PIXEL)), x, y);
};
element("zoom-in").onclick = () => zoom(2);
element("zoom-out").onclick = () => zoom(0.5);
element("zoom-reset").onclick = reset;
if (slider) slider.oninput = redraw;
new ResizeObserver(redraw).observe(canvas);
reset();

// Draws what lies on top of the links: arrows, nodes, the signs of marks and the streets' names.

// More names than this would hide the roads.
const MOST_NAMES = 45;
// A name is tried beside this many links of its street.
const LINKS_TRIED = 5;
// In pixels: the shortest link with an arrow, a sign's radius, the least distance between like
// signs, the room kept around a letter, and how far a name stands off its road.
const ARROW_ROOM = 60, SIGN_RADIUS = 8, SIGN_SPACING = 60, LETTER_ROOM = 14, NAME_OFFSET = 7;
// The least and the largest radius of a pin without a sign.
const PIN_RADII = [2, 5];

const lengthOf = (line) =>
  line.reduce((sum, [x, y], i) => sum + (i && Math.hypot(x - line[i - 1][0], y - line[i - 1][1])), 0);

// The point that lies a share of the way along a line, and the line's direction there.
function pointAlong(line, share = 0.5) {
  let left = share * lengthOf(line);
  for (let i = 1; ; i++) {
    const [x, y] = line[i - 1], dx = line[i][0] - x, dy = line[i][1] - y;
    const step = Math.hypot(dx, dy), part = left / (step || 1);
    if (left <= step || i === line.length - 1) {
      return { x: x + part * dx, y: y + part * dy, angle: Math.atan2(dy, dx) };
    }
    left -= step;
  }
}

// Calls `draw` with the origin moved to a point, and turned by its angle.
function drawAt(context, { x, y, angle = 0 }, draw) {
  context.save();
  context.translate(x, y);
  context.rotate(angle);
  draw();
  context.restore();
}

function drawDisc(context, radius, text, { fill, rim, ink }) {
  context.beginPath();
  context.arc(0, 0, radius, 0, 2 * Math.PI);
  Object.assign(context, { fillStyle: fill, strokeStyle: rim, lineWidth: 1 });
  context.fill();
  context.stroke();
  context.fillStyle = ink;
  context.fillText(text, 0, 1, 2 * radius - 3);
}

function drawArrows({ context, placed, theme }) {
  const arrow = new Path2D("M4 0L-3 3.5V-3.5Z");
  Object.assign(context, { lineWidth: 2, strokeStyle: theme.paper, fillStyle: theme.ink });
  for (const { line } of placed.filter(({ line }) => lengthOf(line) > ARROW_ROOM)) {
    drawAt(context, pointAlong(line, 0.68), () => (context.stroke(arrow), context.fill(arrow)));
  }
}

function drawNodes({ context, network, camera, placed, theme }) {
  const radius = network.count <= 20 ? 15 : 10;
  const colours = { fill: theme.paper, rim: theme.muted, ink: theme.ink };
  for (const { link } of placed) {
    const ends = [network.starts[link], network.starts[link + 1] - 1];
    network.nodesOf(link).forEach((id, end) => {
      const [x, y] = network.points.subarray(2 * ends[end]);
      const at = { x: camera.toX(x), y: camera.toY(y) };
      drawAt(context, at, () => drawDisc(context, radius, id.slice(0, 6), colours));
    });
  }
}

// Keeps labels apart: `claim` takes the room around some points, if all of it is still free.
function roomOnMap(camera) {
  const taken = [];
  const isFree = ({ x, y }) =>
    camera.sees(x, y) && taken.every((other) => Math.hypot(other.x - x, other.y - y) > LETTER_ROOM);
  return { claim: (points) => points.every(isFree) && taken.push(...points) > 0 };
}

function drawSigns({ context, network, placed, theme }, room) {
  for (const { bit, sign, colour } of network.marks) {
    const marked = placed.filter(({ effects }) => effects & bit), signed = [];
    const colours = { fill: theme.pick(colour), rim: theme.paper, ink: theme.paper };
    for (const { line } of marked.length <= MOST_SIGNED_LINKS ? marked : []) {
      const { x, y } = pointAlong(line);
      const isApart = signed.every((other) => Math.hypot(other.x - x, other.y - y) > SIGN_SPACING);
      if (!isApart || !room.claim([{ x, y }])) continue;
      signed.push({ x, y });
      drawAt(context, { x, y }, () => drawDisc(context, SIGN_RADIUS, sign, colours));
    }
  }
}

// Pins are never left out for want of room, but keep it from what is drawn after them.
function drawPins({ context, network, camera, placed, theme, view, frame }, room) {
  const lines = new Map(placed.map(({ link, line }) => [link, line]));
  for (const pins of network.pins.filter((pins) => !pins.view || pins.view === view)) {
    const kindOf = pins.frames[frame % pins.frames.length];
    // Plain discs shrink where many are in sight, so that they do not hide the roads.
    const inSight = pins.links.filter((link) => lines.has(link)).length;
    const small = clamp(camera.height / Math.sqrt(inSight) / 10, ...PIN_RADII);
    pins.kinds.forEach(([, sign, colour], kind) => {
      const colours = { fill: theme.pick(colour), rim: theme.paper, ink: theme.paper };
      for (const link of pins.links.filter((link, pin) => kindOf[pin] === kind && lines.has(link))) {
        const [x, y] = network.points.subarray(2 * network.starts[link + 1] - 2);
        // A diagram writes its nodes' names where the junctions are.
        const end = { x: camera.toX(x), y: camera.toY(y) - (network.is_diagram ? 2 * SIGN_RADIUS : 0) };
        const at = { ...(pins.at_junction ? end : pointAlong(lines.get(link))), angle: 0 };
        if (sign) room.claim([at]);
        drawAt(context, at, () => drawDisc(context, sign ? SIGN_RADIUS : small, sign, colours));
      }
    });
  }
}

// The named streets in sight, each with its links. The one with the most traffic comes first.
function streetsInSight({ network, placed, chosen }) {
  const streets = new Map();
  for (const { link, line, width, amount } of placed) {
    const name = network.name(link);
    if (!name) continue;
    if (!streets.has(name)) streets.set(name, { name, links: [], length: 0, weight: 0 });
    const street = streets.get(name), length = lengthOf(line);
    street.links.push({ line, length, clearance: width / 2 });
    street.length += length;
    street.weight += chosen.has(link) ? Number.MAX_SAFE_INTEGER : length * (amount + 1e-9);
  }
  return [...streets.values()].sort((a, b) => b.weight - a.weight);
}

// Writes a street's name beside the first of its longest links that has room for it.
function drawName({ context, theme }, room, { name, links, length }) {
  const width = context.measureText(name).width, letters = Math.ceil(width / LETTER_ROOM) + 1;
  if (length < width) return false;
  const longest = links.sort((a, b) => b.length - a.length).slice(0, LINKS_TRIED);
  const places = [0.5, 0.25, 0.75].flatMap((share) =>
    longest.map(({ line, clearance }) => pointAlong(shiftedRight(line, clearance + NAME_OFFSET), share)));
  for (const at of places) {
    at.angle = Math.atan(Math.tan(at.angle)); // never upside down
    const covered = Array.from({ length: letters }, (_, i) => {
      const along = width * (i / (letters - 1) - 0.5);
      return { x: at.x + along * Math.cos(at.angle), y: at.y + along * Math.sin(at.angle) };
    });
    if (!room.claim(covered)) continue;
    Object.assign(context, { lineWidth: 3, strokeStyle: theme.paper, fillStyle: theme.ink });
    drawAt(context, at, () => (context.strokeText(name, 0, 0), context.fillText(name, 0, 0)));
    return true;
  }
  return false;
}

// Returns the names that found room.
function drawLabels(picture) {
  const { context, network, camera, placed } = picture, room = roomOnMap(camera), names = [];
  Object.assign(context, { font: "12px system-ui", textAlign: "center", textBaseline: "middle" });
  if (network.is_diagram || placed.length < network.count / 10) drawArrows(picture);
  if (network.is_diagram) drawNodes(picture);
  drawPins(picture, room);
  drawSigns(picture, room);
  context.font = "11px system-ui";
  for (const street of streetsInSight(picture).slice(0, 4 * MOST_NAMES)) {
    if (names.length < MOST_NAMES && drawName(picture, room, street)) names.push(street.name);
  }
  return names;
}

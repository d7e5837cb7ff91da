// Draws the links: each beside its line if it shares that, and with its outline if it has one.

// In pixels: the limits of the busiest link's width, the space between parallel links, how far an
// outline stands out, the step to which widths are rounded, and the least step along a line.
const WIDEST_LIMITS = [3.5, 11], SPACING = 3, OUTLINE = 4.5, WIDTH_STEP = 0.25, LEAST_STEP = 2;
// The busiest link's width, as a share of the typical distance between links.
const WIDTH_SHARE = 0.7;
// Early rounds may pile up far more than the full width. It is drawn up to this many times.
const MOST_WIDTHS = 3;
// A mark on more links than this would hide the traffic, so it gets no signs and a faint outline.
const MOST_SIGNED_LINKS = 100, FAINT = 0.25;

// The width in pixels that stands for an amount, in the picture's view and at its zoom.
function widthOf(picture, amount) {
  const { network, camera, view } = picture;
  const widest = clamp((WIDTH_SHARE * camera.scale) / Math.sqrt(network.count), ...WIDEST_LIMITS);
  const share = (Math.abs(amount || 0) / network.views[view].largest) ** network.flow_exponent;
  const width = Math.max(widest * Math.min(share, MOST_WIDTHS), clamp(widest / 7, 0.5, 1));
  return WIDTH_STEP * Math.round(width / WIDTH_STEP);
}

// A link's points on the canvas as [x, y], or null if it is out of sight.
function projected({ network, camera }, link) {
  const line = [], end = network.starts[link + 1];
  let left = Infinity, right = -Infinity, top = Infinity, bottom = -Infinity;
  for (let point = network.starts[link]; point < end; point++) {
    const x = camera.toX(network.points[2 * point]), y = camera.toY(network.points[2 * point + 1]);
    const last = line[line.length - 1];
    const isNear = last && Math.abs(x - last[0]) + Math.abs(y - last[1]) < LEAST_STEP;
    if (!isNear || point === end - 1) line.push([x, y]);
    left = Math.min(left, x), right = Math.max(right, x);
    top = Math.min(top, y), bottom = Math.max(bottom, y);
  }
  return right < 0 || left > camera.width || bottom < 0 || top > camera.height ? null : line;
}

// Moves a line to its own right, so that the two directions of a road lie side by side.
function shiftedRight(line, offset) {
  const direction = (from, to) => {
    if (!from || !to) return [0, 0];
    const dx = to[0] - from[0], dy = to[1] - from[1], length = Math.sqrt(dx * dx + dy * dy) || 1;
    return [dx / length, dy / length];
  };
  return line.map((point, i) => {
    const before = direction(line[i - 1], point), after = direction(point, line[i + 1]);
    const [dx, dy] = direction([0, 0], [before[0] + after[0], before[1] + after[1]]);
    return [point[0] - dy * offset, point[1] + dx * offset];
  });
}

// Lists the links that are in sight, each with its line, width and grade of colour.
function placeLinks(picture) {
  const { network, frame, view } = picture, placed = [];
  const laneWidth = widthOf(picture, network.views[view].largest) + SPACING;
  for (let link = 0; link < network.count; link++) {
    const isConnector = network.connector[link], effects = network.at(network.effects, frame, link);
    const standsOut = effects || link in network.notes || picture.chosen.has(link);
    if (isConnector && !(picture.showsConnectors || standsOut)) continue;
    let line = projected(picture, link);
    if (!line) continue;
    const grade = network.at(network.grades[view], frame, link);
    const change = view === "change" && grade ? network.value("change", frame, link) : 0;
    const amount = view === "change" ? change : network.value("flow", frame, link);
    const width = isConnector ? 1 : widthOf(picture, amount), lane = network.lane[link];
    if (lane) line = shiftedRight(line, width / 2 + 0.4 + (lane - 1) * laneWidth);
    placed.push({ link, line, width, grade, effects, isConnector, amount: Math.abs(amount || 0) });
  }
  return placed;
}

// Strokes links in one colour. Those of one width share a path, since a stroke each is slow.
function strokeLinks(context, links, colour, { extra = 0, dashes = [] } = {}) {
  const paths = new Map();
  for (const { line, width } of links) {
    if (!paths.has(width)) paths.set(width, new Path2D());
    const path = paths.get(width);
    path.moveTo(line[0][0], line[0][1]);
    for (let i = 1; i < line.length; i++) path.lineTo(line[i][0], line[i][1]);
  }
  Object.assign(context, { strokeStyle: colour, lineCap: "round", lineJoin: "round" });
  context.setLineDash(dashes);
  for (const [width, path] of paths) {
    context.lineWidth = width + extra;
    context.stroke(path);
  }
  context.setLineDash([]);
}

function drawLinks(picture) {
  const { context, network, placed, theme } = picture;
  const chosen = placed.filter(({ link }) => picture.chosen.has(link));
  strokeLinks(context, chosen, theme.highlight, { extra: 3 * OUTLINE });
  strokeLinks(context, placed.filter((link) => link.isConnector), theme.muted, { dashes: [1, 4] });
  const roads = placed.filter((link) => !link.isConnector);
  for (const { bit, colour } of network.marks) {
    const marked = roads.filter(({ effects }) => effects & bit);
    context.globalAlpha = marked.length > MOST_SIGNED_LINKS ? FAINT : 1;
    strokeLinks(context, marked, theme.pick(colour), { extra: OUTLINE });
    context.globalAlpha = 1;
  }
  // A thin gap parts each outline from its road, whatever the road's colour.
  strokeLinks(context, roads.filter(({ effects }) => effects), theme.paper, { extra: OUTLINE / 3 });
  network.views[picture.view].colours.forEach((colour, grade) => {
    strokeLinks(context, roads.filter((link) => link.grade === grade), theme.pick(colour));
  });
}

// The placed link that is nearest to a point of the canvas, if any is within reach.
function nearestLink(placed, x, y, reach) {
  let nearest = null;
  for (const { link, line } of placed) {
    for (let i = 1; i < line.length; i++) {
      const px = x - line[i - 1][0], py = y - line[i - 1][1];
      const dx = line[i][0] - line[i - 1][0], dy = line[i][1] - line[i - 1][1];
      const along = clamp((px * dx + py * dy) / (dx * dx + dy * dy || 1), 0, 1);
      const distance = Math.hypot(px - along * dx, py - along * dy);
      if (distance < reach) [nearest, reach] = [link, distance];
    }
  }
  return nearest;
}

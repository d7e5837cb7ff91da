// Lets the mouse, fingers, keys and buttons work the map.

// The logarithm of the zoom for each line or pixel that the wheel turns.
const ZOOM_PER_LINE = 0.05, ZOOM_PER_PIXEL = 0.003;
// In pixels: how near a link the pointer must be, the longest move that still counts as a tap, and
// how far an arrow key moves the map.
const POINTER_REACH = 14, TAP_SLACK = 5, KEY_STEP = 60;

function listenToPointers(picture) {
  const { canvas, camera } = picture, pressed = new Map();
  const place = (event) => ({ x: event.offsetX, y: event.offsetY });
  const linkAt = ({ x, y }) => nearestLink(picture.placed, x, y, POINTER_REACH);
  let moved = 0;
  // The middle of the fingers that are down, and the distance between the first two.
  const grip = () => {
    const [a, b = a] = pressed.values();
    return { x: (a.x + b.x) / 2, y: (a.y + b.y) / 2, spread: Math.hypot(a.x - b.x, a.y - b.y) };
  };
  canvas.onpointerdown = (event) => {
    moved = pressed.size ? Infinity : 0;
    pressed.set(event.pointerId, place(event));
    canvas.setPointerCapture(event.pointerId);
  };
  canvas.onpointermove = (event) => {
    if (!pressed.has(event.pointerId)) return picture.showDetails(linkAt(place(event)), place(event));
    const before = grip();
    pressed.set(event.pointerId, place(event));
    const after = grip();
    moved += Math.hypot(after.x - before.x, after.y - before.y);
    camera.pan(after.x - before.x, after.y - before.y);
    if (before.spread) camera.zoomBy(after.spread / before.spread, after.x, after.y);
    picture.update();
  };
  canvas.onpointerup = (event) => {
    pressed.delete(event.pointerId);
    if (moved < TAP_SLACK) picture.update({ pinned: linkAt(place(event)) });
  };
  canvas.onpointercancel = (event) => pressed.delete(event.pointerId);
  canvas.onmouseleave = () => picture.showDetails(picture.pinned);
  canvas.onwheel = (event) => {
    // With the whole network in view, scrolling down moves the page.
    if (camera.zoom === 1 && event.deltaY >= 0) return;
    event.preventDefault();
    const turn = -event.deltaY * (event.deltaMode ? ZOOM_PER_LINE : ZOOM_PER_PIXEL);
    camera.zoomBy(Math.exp(turn), event.offsetX, event.offsetY);
    picture.update();
  };
}

// Pins the next or the previous link in sight, widest first. Highlighted links hide the others.
function stepThroughLinks(picture, step) {
  const chosen = picture.placed.filter(({ link }) => picture.chosen.has(link));
  const links = (chosen.length > 1 ? chosen : picture.placed).toSorted((a, b) => b.amount - a.amount);
  const place = links.findIndex(({ link }) => link === picture.pinned);
  picture.pinned = links.at((Math.max(place, -step) + step) % links.length)?.link ?? null;
}

function listenToKeysAndButtons(picture) {
  const { canvas, camera } = picture;
  const actions = {
    ArrowLeft: () => camera.pan(KEY_STEP, 0),
    ArrowRight: () => camera.pan(-KEY_STEP, 0),
    ArrowUp: () => camera.pan(0, KEY_STEP),
    ArrowDown: () => camera.pan(0, -KEY_STEP),
    "+": () => camera.zoomBy(2),
    "=": () => camera.zoomBy(2),
    "-": () => camera.zoomBy(0.5),
    0: () => camera.reset(),
    n: () => stepThroughLinks(picture, 1),
    p: () => stepThroughLinks(picture, -1),
    Escape: () => picture.choose([]),
  };
  const act = (key) => (actions[key](), picture.update());
  canvas.onkeydown = (event) => {
    const key = event.key.length === 1 ? event.key.toLowerCase() : event.key;
    if (!(key in actions) || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    act(key);
  };
  for (const button of element("zoom").children) button.onclick = () => act(button.value);
  element("views").onchange = (event) => picture.update({ view: event.target.value });
  element("connectors")?.addEventListener("change", (event) =>
    picture.update({ showsConnectors: event.target.checked }));
}

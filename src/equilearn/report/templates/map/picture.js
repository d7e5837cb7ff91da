// The picture on the canvas: what it shows, when it is drawn again, and its tooltip.

// Dots for each pixel on paper, which is finer than a screen.
const PRINT_RESOLUTION = 3;
// The map's text alternative lists this many of the streets that are named on it.
const MOST_SPOKEN_NAMES = 10;

// The page's colours, which differ between the light theme, the dark one and paper.
function currentTheme() {
  const style = getComputedStyle(document.documentElement);
  const read = (name) => style.getPropertyValue(`--${name}`).trim();
  const colours = ["ink", "muted", "paper", "highlight"].map((name) => [name, read(name)]);
  const isDark = style.colorScheme === "dark";
  return { ...Object.fromEntries(colours), pick: ([light, dark]) => (isDark ? dark : light) };
}

class Picture {
  showsConnectors = false;
  chosen = new Set(); // the links that are highlighted
  pinned = null; // the link whose tooltip stays up
  placed = [];

  constructor(network, frame) {
    this.canvas = element("map");
    this.context = this.canvas.getContext("2d");
    this.camera = new Camera(network, this.canvas);
    this.view = document.querySelector("[name=view]:checked").value;
    Object.assign(this, { network, frame });
  }

  // Applies some changes, and draws at most once for each refresh of the screen.
  update(changes = {}) {
    Object.assign(this, changes);
    this.request ??= requestAnimationFrame(() => this.draw());
  }

  draw(resolution = devicePixelRatio) {
    const { canvas, camera } = this;
    cancelAnimationFrame(this.request);
    this.request = null;
    camera.measure();
    [canvas.width, canvas.height] = [camera.width * resolution, camera.height * resolution];
    this.context.scale(resolution, resolution);
    this.theme = currentTheme();
    this.placed = placeLinks(this);
    drawLinks(this);
    const names = drawLabels(this).slice(0, MOST_SPOKEN_NAMES);
    canvas.ariaLabel = ["A map of the roads", ...names].join(", ");
    // With the whole network in view, one finger scrolls the page.
    canvas.style.touchAction = camera.zoom > 1 ? "none" : "pan-y";
    showScale(this);
    showKeys(this);
    this.showDetails(this.pinned);
  }

  // Shows a link's numbers beside a point of the canvas, or else beside the link.
  showDetails(link, at) {
    const details = element("details"), { camera } = this;
    const line = this.placed.find((placed) => placed.link === link)?.line;
    details.hidden = !line;
    if (!line) return;
    const { x, y } = at ?? pointAlong(line);
    details.textContent = this.network.describe(this.frame, link).join("\n");
    const above = y - details.offsetHeight - 14;
    details.style.left = `${clamp(x + 14, 0, camera.width - details.offsetWidth)}px`;
    details.style.top = `${clamp(above > 0 ? above : y + 18, 0, camera.height - details.offsetHeight)}px`;
  }

  // Highlights some links, brings them into view, and pins the first one's tooltip.
  choose(links) {
    const drawable = links.filter((link) => this.network.counts[link]);
    if (drawable.length) this.camera.focus(drawable);
    this.update({ chosen: new Set(drawable), pinned: drawable[0] ?? null });
  }

  // The canvas must be drawn for paper before the browser lays the page out for it.
  followThePage() {
    const root = document.documentElement;
    const isPrinting = () => root.classList.contains("printing");
    new ResizeObserver(() => isPrinting() || this.update()).observe(this.canvas);
    matchMedia("(prefers-color-scheme: dark)").onchange = () => isPrinting() || this.update();
    addEventListener("beforeprint", () => (root.classList.add("printing"), this.draw(PRINT_RESOLUTION)));
    addEventListener("afterprint", () => (root.classList.remove("printing"), this.update()));
  }
}

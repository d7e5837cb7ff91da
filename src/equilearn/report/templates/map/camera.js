// Which part of the network the map shows, and where a point of the network lies on the canvas.

const MOST_ZOOM = 1000;
// Keeps the scale finite for a network whose nodes all lie at one point.
const LARGEST_FIT = 1e4;
// Links that are brought into view fill at most this share of the map, and are seen with about
// this many others around them.
const FOCUS_SHARE = 0.7, FOCUS_CONTEXT = 150;

class Camera {
  constructor(network, canvas) {
    Object.assign(this, { network, canvas });
    this.margin = network.is_diagram ? 80 : 36;
    this.measure();
    this.reset();
  }

  measure() {
    [this.width, this.height] = [this.canvas.clientWidth, this.canvas.clientHeight];
    const [across, up] = this.network.size, { width, height, margin } = this;
    this.fit = clamp(Math.min((width - margin) / across, (height - margin) / up), 1, LARGEST_FIT);
  }

  reset() {
    [this.x, this.y] = this.network.size.map((side) => side / 2);
    this.zoom = 1;
  }

  // The pixels in one unit of the network's layout.
  get scale() {
    return this.fit * this.zoom;
  }

  toX(x) {
    return this.width / 2 + (x - this.x) * this.scale;
  }

  toY(y) {
    return this.height / 2 - (y - this.y) * this.scale;
  }

  sees(x, y) {
    return x >= 0 && x <= this.width && y >= 0 && y <= this.height;
  }

  // Moves the picture by so many pixels, but keeps its middle over the network.
  pan(right, down) {
    this.x = clamp(this.x - right / this.scale, 0, this.network.size[0]);
    this.y = clamp(this.y + down / this.scale, 0, this.network.size[1]);
  }

  // The point (x, y) of the canvas stays where it is.
  zoomBy(factor, x = this.width / 2, y = this.height / 2) {
    const zoom = Math.min(this.zoom * factor, MOST_ZOOM), drift = 1 - zoom / this.zoom;
    if (zoom <= 1) return this.reset();
    this.zoom = zoom;
    this.pan((x - this.width / 2) * drift, (y - this.height / 2) * drift);
  }

  focus(links) {
    const { left, right, bottom, top } = this.network.bounds(links);
    const filling = Math.min(this.width / (right - left), this.height / (top - bottom)) / this.fit;
    const zoom = Math.min(FOCUS_SHARE * filling, Math.sqrt(this.network.count / FOCUS_CONTEXT));
    if (!(zoom > 1)) return this.reset();
    Object.assign(this, { zoom, x: (left + right) / 2, y: (bottom + top) / 2 });
  }
}

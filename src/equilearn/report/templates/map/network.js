// The links of the map, with their lines, their names and their numbers in each frame.

class Network {
  static async unpack(packed) {
    const [integers, quantities, grades] = await Promise.all([
      unpackAll(packed.integers, unpackIntegers),
      unpackAll(packed.quantities, unpackDecimals),
      unpackAll(packed.views, (view) => unpackIntegers(view.grades)),
    ]);
    return new Network({ ...packed, ...integers, quantities, grades });
  }

  constructor(unpacked) {
    Object.assign(this, unpacked);
    this.count = this.labels.length;
    // Link i has the points from starts[i] up to starts[i + 1], each an x and a y.
    this.points = Float32Array.from(this.points, (steps) => steps / this.grid);
    this.starts = new Int32Array(this.count + 1);
    this.counts.forEach((count, link) => (this.starts[link + 1] = this.starts[link] + count));
  }

  // Reads values by frame and link. Those that never change have a single frame.
  at(values, frame, link) {
    return values[(frame * this.count + link) % values.length];
  }

  value(name, frame, link) {
    return this.at(this.quantities[name], frame, link);
  }

  name(link) {
    return this.streets[this.street[link]];
  }

  // The ids of the nodes that a link leaves and enters.
  nodesOf(link) {
    return [this.nodes[this.ends[link]], this.nodes[this.ends[this.count + link]]];
  }

  // The box around some links.
  bounds(links) {
    const box = { left: Infinity, right: -Infinity, bottom: Infinity, top: -Infinity };
    for (const link of links) {
      for (let point = this.starts[link]; point < this.starts[link + 1]; point++) {
        const x = this.points[2 * point], y = this.points[2 * point + 1];
        [box.left, box.right] = [Math.min(box.left, x), Math.max(box.right, x)];
        [box.bottom, box.top] = [Math.min(box.bottom, y), Math.max(box.top, y)];
      }
    }
    return box;
  }

  // The lines of a link's tooltip.
  describe(frame, link) {
    const value = (name) => this.value(name, frame, link), shown = (name) => written(value(name));
    const kind = this.connector[link] ? "Connector" : "Link";
    const preload = value("preload") ? ` + ${shown("preload")} preload` : "";
    const load = written(value("load"), { minimumFractionDigits: this.load_decimals });
    const effects = this.marks.filter(({ bit }) => this.at(this.effects, frame, link) & bit);
    const isOpen = effects.every(({ label }) => label !== "closed");
    const sign = this.quantities.change && value("change") > 0 ? "+" : "";
    return [
      this.name(link),
      `${kind} ${this.labels[link]}: ${this.nodesOf(link).join(" → ")}`,
      effects.length && `This link is ${effects.map(({ label }) => label).join(" and ")}`,
      `Flow ${shown("flow")}${preload}, capacity ${shown("capacity")}`,
      this.quantities.change && `Change from ${this.reference} ${sign}${shown("change")}`,
      isOpen && `Volume ÷ capacity ${load}`,
      isOpen && `Time ${shown("time")} ${this.time_unit}, when empty ${shown("free_time")}`,
      ...(this.notes[link] ?? []),
    ].filter(Boolean);
  }
}

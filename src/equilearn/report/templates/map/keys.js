// Keeps the scale bar and the keys true to the picture.

// The scale bar is at most this many pixels long.
const LONGEST_BAR = 130;

function showScale({ network, camera }) {
  const units = network.scale_units.map(([name, size]) => ({ name, pixels: size * camera.scale }));
  if (!units.length) return;
  const { name, pixels } = units.findLast((unit) => unit.pixels <= LONGEST_BAR) ?? units[0];
  const decade = 10 ** Math.floor(Math.log10(LONGEST_BAR / pixels));
  const length = decade * ([5, 2].find((k) => k * decade * pixels <= LONGEST_BAR) ?? 1);
  element("scale-bar").style.width = `${length * pixels}px`;
  element("scale-length").textContent = `${written(length)} ${name}`;
}

function showKeys(picture) {
  for (const key of document.querySelectorAll("[data-view]")) {
    key.hidden = key.dataset.view !== picture.view;
  }
  const samples = picture.network.views[picture.view].key.map((amount) => {
    const line = create("i");
    line.style.scale = `1 ${widthOf(picture, amount)}`; // a height would snap to whole pixels
    return create("span", {}, line, written(amount));
  });
  element("widths").replaceChildren(...samples);
}

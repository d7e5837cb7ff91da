// Starts the map, and makes it and the tables follow the slider.

const data = JSON.parse(element("map-data").textContent), slider = element("slider");
const currentFrame = () => (slider ? slider.valueAsNumber : 0);
const picture = data.map && new Picture(await Network.unpack(data.map), currentFrame());

// A row about a link begins with a button that finds it on the map.
function tableRow([link, [first, ...others]]) {
  const find = () => (picture.choose([link]), picture.canvas.focus());
  const title = picture && link !== null ? create("button", { onclick: find }, first) : first;
  return create("tr", {}, ...[title, ...others].map((cell) => create("td", {}, cell)));
}

function showFrame() {
  const frame = currentFrame(), round = written(data.rounds[frame]);
  document.querySelectorAll("tbody.by-round").forEach((body, table) => {
    const rows = data.tables[table][frame].map(tableRow);
    const none = create("tr", {}, create("td", { colSpan: 9 }, "None in this round."));
    body.replaceChildren(...(rows.length ? rows : [none]));
  });
  picture?.update({ frame });
  if (!slider) return;
  for (const label of document.querySelectorAll(".round")) label.textContent = round;
  slider.ariaValueText = `Round ${round}`;
}

if (slider) slider.oninput = showFrame;
for (const button of document.querySelectorAll("[data-frame]")) {
  button.onclick = () => ((slider.value = button.dataset.frame), showFrame());
}
showFrame();
if (picture) {
  listenToPointers(picture);
  listenToKeysAndButtons(picture);
  listenToSearch(picture);
  picture.followThePage();
  picture.draw();
}
document.body.dataset.ready = "";

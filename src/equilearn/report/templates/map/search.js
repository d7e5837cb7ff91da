// Finds streets by name, and links and nodes by id.

const MOST_SUGGESTIONS = 8;

// Text without its case and accents, so that "hameen" finds "Hämeentie".
const folded = (text) => text.normalize("NFD").replace(/\p{M}/gu, "").toLowerCase().trim();

// What a query may mean, the best match first. Each has a label, and a test for its links.
function matches(network, query) {
  const wanted = folded(query), found = [];
  if (!wanted) return found;
  // "12" also finds the directions "12:ab" and "12:ba".
  const isLink = (link) => [wanted, `${wanted}:ab`, `${wanted}:ba`].includes(network.foldedLabels[link]);
  if (network.labels.some((_, link) => isLink(link))) found.push({ label: `Link ${query}`, has: isLink });
  const node = network.nodes.find((id) => folded(id) === wanted);
  if (node) found.push({ label: `Node ${node}`, has: (link) => network.nodesOf(link).includes(node) });
  const streets = network.streets
    .map((label, street) => ({ label, street, at: folded(label).indexOf(wanted) }))
    .filter(({ at }) => at >= 0)
    .sort((a, b) => a.at - b.at || a.label.length - b.label.length);
  for (const { label, street } of streets.slice(0, MOST_SUGGESTIONS)) {
    found.push({ label, has: (link) => network.street[link] === street });
  }
  return found;
}

function listenToSearch(picture) {
  const { network } = picture, input = element("search"), results = element("found");
  const show = ({ label, has }) => {
    const flow = (link) => network.value("flow", picture.frame, link);
    const links = [...network.labels.keys()].filter(has).sort((a, b) => flow(b) - flow(a));
    const placed = links.some((link) => network.counts[link]) ? "" : ", without coordinates";
    results.textContent = `${label}: ${written(links.length)} link${links.length === 1 ? "" : "s"}${placed}`;
    picture.choose(links);
  };
  const find = () => {
    network.foldedLabels ??= network.labels.map(folded);
    return matches(network, input.value);
  };
  input.oninput = () => {
    const buttons = find().map((match) =>
      create("button", { onclick: () => (show(match), picture.canvas.focus()) }, match.label));
    results.replaceChildren(...buttons);
    if (!input.value.trim()) picture.choose([]);
    else if (!buttons.length) results.textContent = "No street, link or node has that name.";
  };
  input.onkeydown = (event) => {
    const [best] = event.key === "Enter" ? find() : [];
    if (best) show(best);
  };
}

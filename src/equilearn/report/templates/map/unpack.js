// Unpacks the numbers that maps/packing.py has packed, and writes them as text.

const POWER_BIAS = 128, INFINITE = 254, UNKNOWN = 255;

const element = (id) => document.getElementById(id);
const clamp = (value, low, high) => Math.min(high, Math.max(low, value));

// Creates an element. Its children may be strings, which always stay text.
function create(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

// Returns whole numbers, row after row.
async function unpackIntegers({ columns, bytes }) {
  const text = atob(bytes), deflated = new Uint8Array(text.length);
  for (let i = 0; i < text.length; i++) deflated[i] = text.charCodeAt(i);
  const stream = new Blob([deflated]).stream().pipeThrough(new DecompressionStream("deflate"));
  const planes = new Uint8Array(await new Response(stream).arrayBuffer());
  const count = planes.length / 4, values = new Int32Array(count);
  for (let i = 0; i < count; i++) {
    for (let byte = 0; byte < 4; byte++) values[i] |= planes[byte * count + i] << (8 * byte);
    if (i >= columns) values[i] += values[i - columns];
  }
  return values;
}

async function unpackDecimals(packed) {
  const codes = await unpackIntegers(packed), values = new Float64Array(codes.length);
  codes.forEach((code, i) => {
    const digits = code >> 8, power = code & 255;
    if (power >= INFINITE) values[i] = power === UNKNOWN ? NaN : Infinity;
    else values[i] = digits / 10 ** (POWER_BIAS - power);
  });
  return values;
}

// Unpacks each entry of an object.
async function unpackAll(packed, unpack) {
  const entries = Object.entries(packed).map(async ([name, value]) => [name, await unpack(value)]);
  return Object.fromEntries(await Promise.all(entries));
}

// Writes a number that has been rounded already.
function written(value, options = { maximumSignificantDigits: 7 }) {
  if (!Number.isFinite(value)) return Number.isNaN(value) ? "unknown" : "unlimited";
  return value.toLocaleString("en", options).replace("-", "−");
}

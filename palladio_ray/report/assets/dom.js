// Building blocks. Users' text only ever enters the page as text nodes.

const DATA = JSON.parse(document.getElementById("data").textContent);
const PALETTE = ["#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000", "#999999"];

const find = (selector, parent = document) => parent.querySelector(selector);

function fill(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (value !== false && value != null) element.setAttribute(name, value);
  }
  for (const child of children.flat()) if (child != null && child !== false) element.append(child);
  return element;
}

// After Back, a browser refills controls without telling the script, unless autocomplete is off.
const html = (tag, attributes = {}, ...children) =>
  fill(document.createElement(tag), { autocomplete: tag === "input" && "off", ...attributes }, children);
const svg = (tag, attributes = {}, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

const integer = (n) => n.toLocaleString("en-US");
const counted = (n, noun) => `${integer(n)} ${noun}${n === 1 ? "" : "s"}`;
const digits = (value, n) => String(Number(value.toPrecision(n)));
const percent = (share) => (share > 0.999 && share < 1 ? ">99.9%" : `${digits(share * 100, share < 0.1 ? 2 : 3)}%`);
const sum = (values) => values.reduce((total, value) => total + value, 0);
const ratio = (top, bottom) => (bottom ? top / bottom : null);
const byName = new Intl.Collator("en", { numeric: true }).compare;

// As `number` in wording.py, down to rounding an exact tie, such as 1/16, to even.
function number(value) {
  if (value == null) return "undefined";
  const size = Math.abs(value);
  if (size && (size < 1e-4 || size >= 1e9)) return Number(digits(value, 3)).toExponential().replace(/-(\d)$/, "-0$1");
  if (size && size < 0.001) return digits(value, 3);
  const places = size < 100 ? 3 : 0;
  if (places && !Number.isInteger(value * 16)) return value.toFixed(places);
  return value.toLocaleString("en-US", { minimumFractionDigits: places, maximumFractionDigits: places, roundingMode: "halfEven" });
}

// The number with the fewest digits that is above `low` and at most `high`.
function simplestUpTo(high, low) {
  for (let places = 2; places < 17; places++) {
    const cut = Math.floor(high * 10 ** places) / 10 ** places;
    for (const near of [Number(high.toFixed(places)), cut]) if (near > low && near <= high) return near;
  }
  return high;
}

// How many of the first items pass a test that, once failed, stays failed.
function leading(items, passes) {
  let [low, high] = [0, items.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (passes(items[middle])) low = middle + 1;
    else high = middle;
  }
  return low;
}

function extent(values) {
  return values.reduce(([low, high], v) => [Math.min(low, v), Math.max(high, v)], [Infinity, -Infinity]);
}

// Rows of [key, label, text].
function showRates(list, rates) {
  const row = ([key, label, text]) => html("div", {}, html("dt", {}, label), html("dd", { "data-rate": key }, text));
  list.replaceChildren(...rates.map(row));
}

function errorRates(right, all) {
  return [
    ["error_rate", "Error rate (wrong / all)", number(ratio(all - right, all))],
    ["wrong_per_right", "Wrong per right", number(ratio(all - right, right))],
  ];
}

// A box to type in and a slider, kept in step. Returns a function that sets both.
function thresholdControl(parent, onChange) {
  const box = html("input", { type: "number", step: "any" });
  const slider = html("input", { type: "range", "aria-label": "Threshold slider" });
  for (const [moved, other] of [[box, slider], [slider, box]]) {
    moved.addEventListener("input", () => {
      if (!Number.isFinite(moved.valueAsNumber)) return;
      other.value = moved.value;
      onChange(moved.valueAsNumber);
    });
  }
  parent.append(html("label", {}, "Threshold ", box), slider);
  return (threshold, scores) => {
    const [low, high] = DATA.classifier.probabilities ? [0, 1] : extent(scores);
    const step = 10 ** Math.floor(Math.log10((high - low || 1) / 1000));
    Object.assign(slider, { min: Math.floor(low / step) * step, max: Math.ceil(high / step) * step, step });
    box.value = slider.value = threshold;
  };
}

// Axes in SVG, for the charts that respond to the reader.

function roundTicks(low, high, about) {
  const rough = (high - low) / about;
  const power = 10 ** Math.floor(Math.log10(rough));
  const step = power * [1, 2, 2.5, 5, 10].find((factor) => factor * power >= rough);
  const first = Math.ceil(low / step);
  return Array.from({ length: Math.floor(high / step) - first + 1 }, (_, i) => (first + i) * step);
}

function tickText(value) {
  const size = Math.abs(value);
  return size >= 1e5 || (size && size < 1e-3) ? Number(digits(value, 3)).toExponential() : digits(value, 5);
}

// An axis that covers the values: {low, high, ticks, warp, label}.
function axisOf(values, label, { about = 5, mayBeLog = false } = {}) {
  const [least, most] = extent(values);
  const log = mayBeLog && least > 0 && most / least >= 20;
  const warp = log ? Math.log10 : (value) => value;
  const pad = (warp(most) - warp(least) || Math.abs(most) || 1) * 0.05;
  const [low, high] = [warp(least) - pad, warp(most) + pad];
  if (!log) return { low, high, warp, label, ticks: roundTicks(low, high, about) };
  const stride = Math.ceil((high - low) / 6);
  const factors = high - low < 3 ? [1, 3] : [1];
  const ticks = [];
  for (let power = Math.floor(low); power < high; power += stride) ticks.push(...factors.map((f) => f * 10 ** power));
  return { low, high, warp, label: `${label} (log scale)`, ticks: ticks.filter((t) => warp(t) > low && warp(t) < high) };
}

const unitAxis = (label) => axisOf([0, 1], label);

function chart(parent, across, up, { width = 420, height = 380 } = {}) {
  const [left, bottom] = [up.label ? 58 : 44, height - (across.label ? 42 : across.ticks.length ? 22 : 6)];
  const scale = (axis, from, to) => (v) => from + ((axis.warp(v) - axis.low) / (axis.high - axis.low)) * (to - from);
  const [x, y] = [scale(across, left, width - 8), scale(up, bottom, 6)];
  const text = (attributes, content) => svg("text", { "text-anchor": "middle", ...attributes }, content);
  const root = svg(
    "svg",
    { viewBox: `0 0 ${width} ${height}`, class: "chart", role: "img", "aria-label": `${up.label} by ${across.label}` },
    up.ticks.map((t) => svg("path", { class: "grid", d: `M${left} ${y(t)}H${width - 8}` })),
    across.ticks.map((t) => svg("path", { class: "grid", d: `M${x(t)} 6V${bottom}` })),
    svg("path", { class: "axis", d: `M${left} 6V${bottom}H${width - 8}` }),
    up.ticks.map((t) => text({ x: left - 6, y: y(t) + 4, "text-anchor": "end" }, tickText(t))),
    across.ticks.map((t) => text({ x: x(t), y: bottom + 16 }, tickText(t))),
    text({ class: "label", x: (left + width) / 2, y: height - 5 }, across.label),
    text({ class: "label", transform: `translate(13 ${bottom / 2}) rotate(-90)` }, up.label),
  );
  parent.replaceChildren(root);
  const add = (element) => root.appendChild(element);
  return {
    root,
    x,
    y,
    line: (points, kind) =>
      add(svg("polyline", { class: kind, points: points.map(([a, b]) => `${x(a).toFixed(2)},${y(b).toFixed(2)}`).join(" ") })),
    dot: ([a, b], attributes, title) =>
      add(svg("circle", { cx: x(a), cy: y(b), r: 3, ...attributes }, title && svg("title", {}, title))),
    message: (content) => add(text({ class: "label", x: (left + width) / 2, y: bottom / 3 }, content)),
  };
}

// The charts that only a session has.

function median(values) {
  const sorted = [...values].sort((a, b) => a - b);
  return (sorted[(sorted.length - 1) >> 1] + sorted[sorted.length >> 1]) / 2;
}

function topValues({ panels, samples, classes, target }) {
  const swatch = (name, c) => html("span", {}, html("i", { style: `background:${PALETTE[c]}` }), name);
  const grid = html("div", { class: "panels" });
  find("#values").append(html("p", { class: "key" }, classes.map(swatch)), grid);
  for (const { name, points } of panels) {
    const holder = html("div");
    grid.append(html("figure", {}, html("h4", { title: name }, name), holder));
    const up = axisOf(points.map(([, , value]) => value), "", { about: 4 });
    const across = classes.length
      ? { ...axisOf([-0.45, classes.length - 0.55], ""), ticks: [] }
      : axisOf(points.map(([, outcome]) => outcome), target, { about: 4 });
    const plot = chart(holder, across, up, { width: 220, height: classes.length ? 140 : 176 });
    for (const [sample, outcome, value] of points) {
      // Multiples of the golden ratio spread evenly, and put a sample at the same place in every panel.
      const jitter = classes.length ? (((sample * 0.618034) % 1) - 0.5) * 0.55 : 0;
      const look = { fill: PALETTE[classes.length ? outcome : 0], r: points.length > 150 ? 1.8 : 2.6, opacity: 0.7 };
      plot.dot([outcome + jitter, value], look, `${samples[sample]}: ${value}`);
    }
    for (const c of classes.keys()) {
      const values = points.filter(([, outcome]) => outcome === c).map(([, , value]) => value);
      if (values.length) plot.line([[c - 0.36, median(values)], [c + 0.36, median(values)]], "median");
    }
  }
}

function innerCurves({ axis, scoring, lines, chosen }) {
  const points = lines.flat();
  const across = axisOf(points.map(([x]) => x), axis, { mayBeLog: true });
  const up = axisOf(points.map(([, score]) => score), `Cross-validated ${scoring}`);
  const plot = chart(find("#curves"), across, up, { height: 300 });
  for (const line of lines) plot.line(line, "search");
  for (const point of chosen) plot.dot(point, { fill: PALETTE[1], r: 2.6, opacity: 0.7 }, `${axis} = ${point[0]}`);
}

// One state against the rest: its curves, and the confusion matrix at a threshold.

function thresholdExplorer({ states, start, threshold, probabilities, unit, samples }) {
  const panel = find("#explorer");
  const drawMatrix = confusionMatrix(panel);
  const select = find("#state");
  let markers = [];

  const current = () => states[select.selectedIndex];
  const totals = ({ tp, fp }) => [tp.at(-1), fp.at(-1)];
  const setControl = thresholdControl(find("#threshold"), move);

  function move(asked) {
    const s = select.selectedIndex;
    const state = current();
    const last = leading(state.thresholds, (t) => t >= asked) - 1;
    // Between two kept thresholds of a thinned curve the counts are not known, so the higher one is used.
    const between = state.thinnedFrom && last >= 0 && last < state.thresholds.length - 1;
    const used = between ? state.thresholds[last] : asked;
    threshold = asked;

    const [positives, negatives] = totals(state);
    const [tp, fp] = [state.tp[last] ?? 0, state.fp[last] ?? 0];
    const [fn, tn] = [positives - tp, negatives - fp];
    const sides = [
      { key: 0, name: state.rest, size: negatives, samples: samples && samples - state.samples },
      { key: 1, name: state.name, size: positives, samples: state.samples },
    ];
    drawMatrix(sides, sides, (row, column) => ({
      count: [[tn, fp], [fn, tp]][row.key][column.key],
      holds: ({ actual, scores }) => +(actual === s) === row.key && +(scores[s] >= used) === column.key,
      state: s,
    }));
    showRates(find(".rates", panel), [
      ["sensitivity", "Sensitivity", number(ratio(tp, positives))],
      ["specificity", "Specificity", number(ratio(tn, negatives))],
      ["ppv", "Positive predictive value", number(ratio(tp, tp + fp))],
      ["npv", "Negative predictive value", number(ratio(tn, tn + fn))],
      ...errorRates(tp + tn, positives + negatives),
    ]);
    const nearest = used === asked ? "" : ", the next threshold that the page holds";
    find("#rule-text").textContent =
      `Predicted ${state.name} when its ${probabilities ? "probability" : "score"} is at least ${used}${nearest}.`;
    for (const place of markers) place(tp, fp);
  }

  // Draws a curve of the counts, with a marker at the threshold, which a click or drag moves.
  function curve(parent, across, up, pointOf, trace) {
    const state = current();
    const plot = chart(parent, unitAxis(across), unitAxis(up));
    if (state.auc === undefined) {
      plot.message(`Undefined: ${totals(state)[0] ? "every" : "no"} ${unit} is ${state.name}`);
      return;
    }
    const points = state.tp.map((tp, i) => pointOf(tp, state.fp[i]));
    trace(plot, points);
    const marker = plot.dot([0, 0], { class: "marker", r: 6 });
    markers.push((tp, fp) => {
      const [a, b] = pointOf(tp, fp);
      fill(marker, { cx: plot.x(a), cy: plot.y(b) }, []);
    });
    const pick = (event) => {
      const at = new DOMPoint(event.clientX, event.clientY).matrixTransform(plot.root.getScreenCTM().inverse());
      const distances = points.map(([a, b]) => Math.hypot(plot.x(a) - at.x, plot.y(b) - at.y));
      const point = distances.lastIndexOf(extent(distances)[0]);
      const [score, next] = state.thresholds.slice(point);
      const chosen = state.thinnedFrom ? score : simplestUpTo(score, next ?? -Infinity);
      setControl(chosen, state.thresholds);
      move(chosen);
    };
    // A finger that comes down on the curve may mean to scroll, so only its tap counts.
    const drag = (event) => event.pointerType === "mouse" && event.buttons === 1 && pick(event);
    const tap = (event) => event.pointerType !== "mouse" && pick(event);
    fill(plot.root, { class: "chart pickable", onpointerdown: drag, onpointermove: drag, onpointerup: tap }, []);
  }

  function showState() {
    const state = current();
    const [positives, negatives] = totals(state);
    const prevalence = positives / (positives + negatives);
    markers = [];
    const onRoc = (tp, fp) => [fp / negatives, tp / positives];
    curve(find("#roc"), "False-positive rate (1 − specificity)", "True-positive rate (sensitivity)", onRoc, (plot, points) => {
      plot.line([[0, 0], ...points, [1, 0]], "area");
      plot.line([[0, 0], [1, 1]], "chance");
      plot.line([[0, 0], ...points], "curve");
    });
    const onPrecision = (tp, fp) => [tp / positives, ratio(tp, tp + fp) ?? 1];
    curve(find("#precision"), "Recall (sensitivity)", "Precision (positive predictive value)", onPrecision, (plot, points) => {
      plot.line([[0, prevalence], [1, prevalence]], "chance");
      plot.line(points.flatMap((point, i) => [[points[i - 1]?.[0] ?? 0, point[1]], point]), "curve");
    });
    const interval = state.interval ? ` (95% interval ${state.interval.map(number).join(" to ")})` : "";
    find("#auc").textContent = `${state.name} against ${state.rest === `not ${state.name}` ? "the rest" : state.rest}: AUC ${number(state.auc)}${interval}.`;
    find("#ap").textContent = `${state.name}: average precision ${number(state.ap)}. Chance is ${number(prevalence)}.`;
    find("#thinned").textContent = state.thinnedFrom
      ? `Thinned to ${integer(state.thresholds.length)} of ${counted(state.thinnedFrom, "threshold")}. The AUC and every count are exact; roc.parquet has every point.`
      : "";
    if (state.calibration) showCalibration(state, unit);
    setControl(threshold, state.thresholds);
    move(threshold);
  }

  select.append(...states.map(({ name }) => html("option", {}, name)));
  select.selectedIndex = start;
  select.addEventListener("change", showState);
  showState();
}

function showCalibration({ name, calibration, calibrated, brier }, unit) {
  const plot = chart(find("#calibration"), unitAxis(`Mean predicted ${calibrated}`), unitAxis("Share observed"));
  const largest = extent(calibration.map(([, , n]) => n))[1];
  plot.line([[0, 0], [1, 1]], "chance");
  plot.line(calibration, "curve thin");
  for (const bin of calibration) {
    const title = `${counted(bin[2], unit)}: predicted ${number(bin[0])}, observed ${number(bin[1])}`;
    plot.dot(bin, { fill: PALETTE[0], r: 2 + 7 * Math.sqrt(bin[2] / largest) }, title);
  }
  find("#brier").textContent =
    `${name}: Brier score ${number(brier)}. Dots on the diagonal are well calibrated; larger dots hold more ${unit}s.`;
}

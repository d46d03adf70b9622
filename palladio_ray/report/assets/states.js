// The matrix of all states: sortable, and under either rule where the cases are sequences.

function statesMatrix({ states, matrix, sweep, rule, threshold, total, unit }) {
  const panel = find("#states");
  const drawMatrix = confusionMatrix(panel);
  const given = states.map(({ name, samples }, key) => ({ key, name, samples, size: matrix.sizes[key] }));
  const NONE = { key: "none", name: "(none)" };

  function mostProbable() {
    return {
      cell: (row, column) => ({
        count: matrix.counts[row.key][column.key],
        holds: ({ actual, predicted }) => actual === row.key && predicted === column.key,
        state: column.key,
      }),
      extra: [],
      rates: errorRates(matrix.right, total),
      note: "Shading is by share of the actual class.",
    };
  }

  function aboveThreshold() {
    const step = sweep.grid && Math.min(leading(sweep.grid, (t) => t < threshold), sweep.grid.length - 1);
    const used = sweep.grid ? sweep.grid[step] : threshold;
    const above = (tally) => (sweep.grid ? tally[step] : tally.length - leading(tally, (score) => score <= used));
    const n = Object.fromEntries(Object.entries(sweep.totals).map(([name, tally]) => [name, above(tally)]));
    const rightOnly = n.right - n.right_among_several;
    const nearest = used === threshold ? "" : ", the next threshold that this thinned page holds";
    return {
      cell: (row, column) =>
        column === NONE
          ? {
              count: row.size - above(sweep.any[row.key]),
              holds: ({ actual, scores }) => actual === row.key && scores.every((score) => score <= used),
              state: row.key,
            }
          : {
              count: above(sweep.cells[row.key][column.key]),
              holds: ({ actual, scores }) => actual === row.key && scores[column.key] > used,
              state: column.key,
            },
      extra: [NONE],
      rates: [
        ["right_only", "Only the right class", integer(rightOnly)],
        ["wrong_only", "One wrong class", integer(n.any - n.several - rightOnly)],
        ["several_with_right", "Several, with the right one", integer(n.right_among_several)],
        ["several_all_wrong", "Several, all wrong", integer(n.several - n.right_among_several)],
        ["none", "No class", integer(total - n.any)],
        ...errorRates(n.right, above(sweep.assigned) + total - n.any),
      ],
      note:
        `A ${unit} is counted under every class that is above ${used}${nearest}, so a row can add up ` +
        "to more than 100%. The error rate is over the matrix's entries, where getting no class is an error.",
    };
  }

  function draw() {
    const several = find("#rule")?.value === "threshold";
    const { cell, extra, rates, note } = several ? aboveThreshold() : mostProbable();
    const missed = (row) => 1 - (ratio(cell(row, row).count, row.size) ?? 2);
    const orders = {
      given: () => 0,
      name: (a, b) => byName(a.name, b.name),
      size: (a, b) => b.size - a.size,
      errors: (a, b) => missed(b) - missed(a),
    };
    const rows = [...given].sort(orders[find("#order").value]);
    drawMatrix(rows, [...rows, ...extra], cell);
    showRates(find(".rates", panel), rates);
    find("#states-note").textContent = note;
    if (sweep) find("#rule-threshold").hidden = !several;
  }

  if (sweep) {
    const setControl = thresholdControl(find("#rule-threshold"), (asked) => {
      threshold = asked;
      draw();
    });
    setControl(threshold, sweep.grid ?? sweep.assigned);
    find("#rule").value = rule;
  }
  for (const select of panel.querySelectorAll("select")) select.addEventListener("change", draw);
  draw();
}

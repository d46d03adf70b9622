// A confusion matrix whose cells list their cases.

// Each of `rows` has a name and a size, and each of `columns` a name. `cell(row, column)` gives the cell's count,
// a test of whether a case is in it, and the state whose score to list. Returns a function that redraws.
// Where samples were predicted many times, a row also has its number of `samples`, and is scaled to add up to it.
function confusionMatrix(panel) {
  let picked = null;

  return function draw(rows, columns, cell) {
    const isPicked = (row, column) => picked?.[0] === row.key && picked?.[1] === column.key;
    const button = (row, column) => {
      const { count } = cell(row, column);
      const share = ratio(count, row.size) ?? 0;
      const onclick = () => {
        picked = isPicked(row, column) ? null : [row.key, column.key];
        draw(rows, columns, cell);
        find(`[data-cell="${row.key},${column.key}"]`, panel).focus();
      };
      const attributes = {
        "data-cell": `${row.key},${column.key}`,
        "aria-pressed": String(isPicked(row, column)),
        class: share > 0.65 ? "dark" : !count && "empty",
        style: `background:rgb(0 114 178 / ${0.05 + 0.95 * share})`,
        title: `Actual ${row.name}, predicted ${column.name}`,
        onclick,
      };
      const amount = row.samples
        ? html("b", { "data-count": count }, (share * row.samples).toLocaleString("en-US", { maximumFractionDigits: 1 }))
        : html("b", {}, integer(count));
      return html("td", {}, html("button", attributes, amount, html("small", {}, percent(share))));
    };
    const head = (scope, { name }) => html("th", { scope }, html("span", { title: name }, name));
    const table = html(
      "table",
      { class: columns.length > 7 && "dense" },
      html("tr", {}, html("td"), html("td", { colspan: columns.length, class: "side" }, "Predicted")),
      html("tr", {}, html("td", { class: "side corner" }, "Actual"), columns.map((column) => head("col", column))),
      rows.map((row) => html("tr", {}, head("row", row), columns.map((column) => button(row, column)))),
    );
    find(".matrix", panel).replaceChildren(table);

    const row = rows.find(({ key }) => key === picked?.[0]);
    const column = columns.find(({ key }) => key === picked?.[1]);
    find(".cases", panel).replaceChildren(...(row && column ? caseList(row, column, cell(row, column)) : []));
  };
}

function caseList(row, column, { count, holds, state }) {
  const { cases, states, unit, nameLabel, probabilities, total } = DATA.classifier;
  const stateName = (s) => (typeof s === "number" ? states[s].whole : s);
  const found = cases.filter(([, actual, predicted, scores]) => holds({ actual, predicted, scores }));
  let rows = found.map(([name, actual, , scores]) => [name, stateName(actual), scores[state]]);
  const score = `${probabilities ? "probability" : "score"} of ${states[state].name}`;
  const columns = [
    { name: nameLabel.toLowerCase(), label: nameLabel, kind: "text" },
    { name: "actual", label: "Actual", kind: "text" },
    { name: "score", label: score[0].toUpperCase() + score.slice(1), kind: "number" },
  ];
  let heading = `Actual ${row.name}, predicted ${column.name}: ${counted(count, unit)}`;
  if (unit === "prediction") {
    rows = bySample(rows);
    columns[2].label = `Mean ${score}`;
    columns.push({ name: "times", label: "Times in this cell", kind: "count" });
    if (cases.length === total) heading += ` of ${counted(rows.length, "sample")}`;
  }
  const source = unit === "prediction" ? "predictions.parquet" : "cases.parquet";
  const remark = found.length < count ? `Thinned: the page holds ${integer(found.length)} of these ${counted(count, unit)}. ${source} has every ${unit} with its scores.` : "";
  return [html("h4", {}, heading), dataTable("cases", { columns, rows }, remark)];
}

function bySample(rows) {
  const samples = new Map();
  for (const [name, actual, score] of rows) {
    if (!samples.has(name)) samples.set(name, { actual, scores: [] });
    samples.get(name).scores.push(score);
  }
  const merged = [...samples].map(([name, { actual, scores }]) => [name, actual, sum(scores) / scores.length, scores.length]);
  return merged.sort((a, b) => b[3] - a[3]);
}

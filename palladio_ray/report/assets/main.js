// Fills in the parts that this page has.

if (DATA.classifier) thresholdExplorer(DATA.classifier);
if (DATA.classifier?.matrix) statesMatrix(DATA.classifier);
if (find("#values")) topValues(DATA.values);
if (find("#curves")) innerCurves(DATA.curves);

for (const holder of document.querySelectorAll("[data-table]")) {
  const name = holder.dataset.table;
  const { rows, total, source } = DATA.tables[name];
  const kept = `Thinned: the page and its download hold the first ${integer(rows.length)} of ${integer(total)} rows; ${source}.parquet has all.`;
  holder.append(dataTable(name, DATA.tables[name], rows.length < total ? kept : ""));
}

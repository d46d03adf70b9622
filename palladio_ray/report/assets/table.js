// A table that can be searched, sorted, paged and downloaded.

const PAGE_ROWS = 10;
const MOST_PRINTED = 1000;
const FORMULA = new RegExp(DATA.formula);

const FORMATS = {
  text: String,
  term: (name) => name ?? html("i", {}, "intercept"),
  count: integer,
  number,
  exact: (value) => digits(value, 15),
  // Zeros in place of whole digits would pass for the number itself.
  value: (value) => (Math.abs(value) >= 1000 ? value.toFixed(0) : digits(value, 4)),
  p: (value) => digits(value, 2),
  percent,
  flag: (on) => (on ? "✓" : ""),
  bar: (share) => [percent(share), html("span", { class: "bar" }, html("span", { style: `width:${share * 100}%` }))],
};
const isText = (column) => column.kind === "text" || column.kind === "term";

function csvCell(value) {
  if (typeof value !== "string") return value ?? "";
  return `"${(FORMULA.test(value) ? `'${value}` : value).replaceAll('"', '""')}"`;
}

function download(name, rows) {
  const text = rows.map((row) => `${row.map(csvCell).join(",")}\r\n`).join("");
  // Excel reads UTF-8 only after a byte-order mark, which other readers may trip on: add it only if needed.
  const mark = /[^\x00-\x7f]/.test(text) ? "\ufeff" : "";
  const url = URL.createObjectURL(new Blob([mark, text], { type: "text/csv" }));
  html("a", { href: url, download: `${name}.csv` }).click();
  setTimeout(() => URL.revokeObjectURL(url), 60_000);
}

// A table that is `whole`, or that the reader has filtered, prints all its rows. Another prints the page in view.
function dataTable(name, { columns, rows, whole }, remark = "") {
  const view = { query: "", only: new Set(), sort: null, falling: false, page: 0 };
  const shown = [...columns.keys()].filter((c) => columns[c].kind !== "csv");
  const searched = shown.filter((c) => isText(columns[c]));
  const change = (changes) => draw(Object.assign(view, { page: 0 }, changes));

  function matching() {
    const isSought = (row) => searched.some((c) => (row[c] ?? "").toLowerCase().includes(view.query));
    const found = rows.filter((row) => isSought(row) && [...view.only].every((c) => row[c]));
    if (view.sort === null) return found;
    const c = view.sort;
    const compare = isText(columns[c]) ? byName : (a, b) => a - b;
    const sign = view.falling ? -1 : 1;
    const missing = (row) => row[c] === null;
    return found.sort((a, b) => (missing(a) || missing(b) ? missing(a) - missing(b) : sign * compare(a[c], b[c])));
  }

  const heads = shown.map((c) => {
    const onclick = () => change({ sort: c, falling: view.sort === c ? !view.falling : !isText(columns[c]) });
    return html("th", { class: isText(columns[c]) && "text" }, html("button", { onclick }, columns[c].label));
  });
  const body = html("tbody");
  const status = html("span", { class: "status screen", role: "status" });
  const printedStatus = html("span", { class: "printed" });
  const back = html("button", { onclick: () => change({ page: view.page - 1 }) }, "Previous");
  const next = html("button", { onclick: () => change({ page: view.page + 1 }) }, "Next");

  function cell(row, c) {
    const content = row[c] === null && columns[c].kind !== "term" ? "–" : FORMATS[columns[c].kind](row[c]);
    // Only a long name may break anywhere: the layout would otherwise break short ones too.
    return html("td", { class: isText(columns[c]) && (content.length > 16 ? "text long" : "text") }, content);
  }

  function draw() {
    const found = matching();
    const start = view.page * PAGE_ROWS;
    const end = Math.min(start + PAGE_ROWS, found.length);
    const [first, last] = whole || found.length < rows.length ? [0, Math.min(MOST_PRINTED, found.length)] : [start, end];
    const lines = [];
    found.forEach((row, i) => {
      const [onScreen, onPaper] = [i >= start && i < end, i >= first && i < last];
      const only = onScreen !== onPaper && (onScreen ? "screen" : "printed");
      if (onScreen || onPaper) lines.push(html("tr", { class: only }, shown.map((c) => cell(row, c))));
    });
    body.replaceChildren(...lines);
    const range = (from, to) => (to ? `Rows ${integer(from + 1)} to ${integer(to)} of ${integer(found.length)}.` : "No rows.");
    status.textContent = `${range(start, end)} ${remark}`;
    printedStatus.textContent = `${range(first, last)} ${remark}`;
    back.disabled = !start;
    next.disabled = start + PAGE_ROWS >= found.length;
    back.hidden = next.hidden = found.length <= PAGE_ROWS;
    const direction = view.falling ? "descending" : "ascending";
    heads.forEach((head, i) => head.setAttribute("aria-sort", shown[i] === view.sort ? direction : "none"));
  }

  draw();
  const oninput = (event) => change({ query: event.target.value.trim().toLowerCase() });
  const onclick = () => download(name, [columns.map((column) => column.name), ...matching()]);
  const filters = shown
    .filter((c) => columns[c].kind === "flag" && rows.some((row) => row[c]) && !rows.every((row) => row[c]))
    .map((c) => {
      const onchange = (event) => {
        view.only[event.target.checked ? "add" : "delete"](c);
        change({});
      };
      return html("label", {}, html("input", { type: "checkbox", onchange }), ` ${columns[c].label} only`);
    });
  return html(
    "div",
    { class: "data-table" },
    html(
      "div",
      { class: "controls screen" },
      html("input", { type: "search", placeholder: "Search", "aria-label": "Search the table", oninput }),
      filters,
      html("button", { onclick }, "Download CSV"),
    ),
    html("div", { class: "scroll" }, html("table", {}, html("thead", {}, html("tr", {}, heads)), body)),
    html("div", { class: "pager small" }, status, printedStatus, html("span", { class: "screen" }, back, next)),
  );
}

// Sorting by a column, and picking a row's series in the charts.

function sortTable(table, heading) {
  const isNumber = heading.classList.contains("number");
  const isDescending = heading.ariaSort ? heading.ariaSort === "ascending" : isNumber;
  const key = (row) => {
    const cell = row.cells[heading.cellIndex];
    return isNumber ? Number(cell.dataset.n || NaN) : cell.textContent;
  };
  const isMissing = (value) => value === "" || Number.isNaN(value);
  const collator = new Intl.Collator("en", { numeric: true });
  const compare = isNumber ? (a, b) => a - b : collator.compare;
  const keyed = [...table.tBodies[0].rows].map((row) => [key(row), row]);
  keyed.sort(
    ([a], [b]) =>
      isMissing(a) - isMissing(b) || (isDescending ? compare(b, a) : compare(a, b)) || 0,
  );
  table.tBodies[0].append(...keyed.map(([, row]) => row));
  for (const each of table.tHead.rows[0].cells) each.ariaSort = null;
  heading.ariaSort = isDescending ? "descending" : "ascending";
}

function startTable(table, seriesNames) {
  for (const heading of table.tHead.rows[0].cells)
    heading.replaceChildren(button(heading.textContent, () => sortTable(table, heading)));
  const rows = [...table.tBodies[0].rows].filter((row) => seriesNames.has(row.dataset.pick));
  for (const row of rows) {
    row.classList.add("pickable");
    row.addEventListener("click", () => pick(row.dataset.pick));
  }
  onRedraw(() =>
    rows.forEach((row) => row.classList.toggle("picked", row.dataset.pick === picked)),
  );
}

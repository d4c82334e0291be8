// Sorting by a column, and picking a row's series in the charts.

// A row belongs to the nearest one above it that is less deep. Returns the roots.
function treeOf(rows, key) {
  const siblingsAt = [[]];
  for (const row of rows) {
    const depth = Number(row.style.getPropertyValue("--depth"));
    const node = { row, key: key(row), children: [] };
    siblingsAt[depth].push(node);
    siblingsAt[depth + 1] = node.children;
  }
  return siblingsAt[0];
}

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
  const inOrder = (a, b) =>
    isMissing(a.key) - isMissing(b.key) ||
    (isDescending ? compare(b.key, a.key) : compare(a.key, b.key)) ||
    0;
  const sorted = (nodes) =>
    nodes.sort(inOrder).flatMap((node) => [node.row, ...sorted(node.children)]);
  table.tBodies[0].append(...sorted(treeOf(table.tBodies[0].rows, key)));
  for (const each of table.tHead.rows[0].cells) each.ariaSort = null;
  heading.ariaSort = isDescending ? "descending" : "ascending";
}

function startTable(table) {
  for (const heading of table.tHead.rows[0].cells)
    heading.replaceChildren(button(heading.textContent, () => sortTable(table, heading)));
}

function startPicking(seriesNames) {
  const rows = [...document.querySelectorAll("[data-pick]")].filter((row) =>
    seriesNames.has(row.dataset.pick),
  );
  for (const row of rows) {
    row.classList.add("pickable");
    row.addEventListener("click", () => pick(row.dataset.pick));
  }
  onRedraw(() =>
    rows.forEach((row) => row.classList.toggle("picked", row.dataset.pick === picked)),
  );
}

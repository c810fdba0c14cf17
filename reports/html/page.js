// A click on a heading sorts its table: figures from the largest, names from A. A second click reverses that.
// Rows without a figure stay last.
const collator = new Intl.Collator(undefined, { numeric: true });

for (const heading of document.querySelectorAll(".sortable th")) {
  heading.addEventListener("click", () => {
    const body = heading.closest("table").tBodies[0];
    const cells = Array.from(body.rows, (row) => row.cells[heading.cellIndex]);
    const numeric = cells.some((cell) => cell.dataset.value);
    const before = heading.getAttribute("aria-sort");
    const sign = (before ? before === "ascending" : numeric) ? -1 : 1;
    const byFigure = (a, b) => !a.dataset.value - !b.dataset.value || sign * (a.dataset.value - b.dataset.value) || 0;
    cells.sort(numeric ? byFigure : (a, b) => sign * collator.compare(a.textContent, b.textContent));
    body.replaceChildren(); // taking thousands of rows out one by one is slow
    for (const cell of cells) body.append(cell.parentElement);
    for (const other of heading.parentElement.cells) other.removeAttribute("aria-sort");
    heading.setAttribute("aria-sort", sign < 0 ? "descending" : "ascending");
  });
}

// What the whole page shares. The scripts are joined in the order of their names, so nothing runs
// until start().

const theme = {};
const redrawSteps = [];
let isRedrawDue = false;
let tooltip = null;
// By name: the series or windows that the reader has clicked on, and the one under the pointer.
let picked = null;
let pointed = null;

// Strings become text nodes, never markup.
function element(tag, className, ...children) {
  const made = document.createElement(tag);
  if (className) made.className = className;
  made.append(...children);
  return made;
}

function button(content, action, label) {
  const made = element("button", null, ...[content].flat());
  made.addEventListener("click", action);
  if (label) made.title = made.ariaLabel = label;
  return made;
}

function onRedraw(paint) {
  redrawSteps.push(paint);
}

function drawNow() {
  isRedrawDue = false;
  redrawSteps.forEach((paint) => paint());
}

function redraw() {
  if (!isRedrawDue) requestAnimationFrame(drawNow);
  isRedrawDue = true;
}

function pick(name) {
  picked = picked === name ? null : name;
  redraw();
}

function pointAt(name) {
  pointed = name;
  redraw();
}

// Each row is a list of cells, and each cell a string, a node or a list of them.
function showTooltip({ heading, rows }, { clientX, clientY, pointerType }) {
  const row = (cells) =>
    element("tr", null, ...cells.map((cell) => element("td", null, ...[cell].flat())));
  tooltip.replaceChildren(element("p", null, heading), element("table", null, ...rows.map(row)));
  Object.assign(tooltip.style, { left: 0, top: 0 });
  tooltip.hidden = false;
  const { width, height } = tooltip.getBoundingClientRect();
  const room = document.documentElement.clientWidth;
  const left = clientX + 16 + width < room ? clientX + 16 : clientX - 16 - width;
  const top = pointerType === "touch" ? clientY - height - 32 : clientY + 16;
  tooltip.style.left = `${clamp(left, 8, room - width - 8)}px`;
  tooltip.style.top = `${clamp(top, 8, innerHeight - height - 8)}px`;
}

function hideTooltip() {
  tooltip.hidden = true;
}

function setTheme(isDark) {
  document.documentElement.dataset.theme = isDark ? "dark" : "light";
  const style = getComputedStyle(document.body);
  for (const name of ["line", "grid", "ink", "faint", "accent", "bar", "throttle"])
    theme[name] = style.getPropertyValue(`--${name}`).trim();
  theme.series = style.getPropertyValue("--series").trim().split(" ");
  theme.font = style.fontFamily;
  theme.isDark = isDark;
  redraw();
}

function startTheme() {
  const prefersDark = matchMedia("(prefers-color-scheme: dark)");
  prefersDark.addEventListener("change", () => setTheme(prefersDark.matches));
  setTheme(prefersDark.matches);
  const toggle = button("", () => setTheme(!theme.isDark));
  onRedraw(() => (toggle.textContent = theme.isDark ? "Light" : "Dark"));
  document.querySelector("header").append(toggle);
}

function readChart(figure) {
  const series = [...figure.querySelectorAll("script")].map((each) => JSON.parse(each.textContent));
  return { ...figure.dataset, figure, series, title: figure.querySelector("h3").textContent };
}

// Neighbouring figures share a panel.
function panelOf(figure) {
  if (!figure.previousElementSibling?.matches(".charts")) figure.before(element("div", "charts"));
  const panel = figure.previousElementSibling;
  panel.append(figure);
  return panel;
}

function startCharts(charts) {
  const windows = charts.filter((chart) => chart.type === "bars").flatMap((chart) => chart.series);
  let time = null;
  for (const chart of charts) {
    const panel = panelOf(chart.figure);
    if (chart.type === "points") {
      startPoints(chart);
      continue;
    }
    if (!time) {
      time = new Axis(0, Number(chart.duration), { startUnix: Number(chart.start) });
      panel.prepend(makeToolbar(time));
    }
    if (chart.type === "bars") startBars(chart, time);
    else startLines(chart, time, windows);
  }
}

function start() {
  tooltip = document.body.appendChild(element("div", "tooltip"));
  hideTooltip();
  startTheme();
  const charts = [...document.querySelectorAll("figure[data-type]")].map(readChart);
  startCharts(charts);
  const names = new Set(charts.flatMap((chart) => chart.series.map((series) => series.name)));
  document.querySelectorAll(".table table").forEach(startTable);
  startPicking(names);
  addEventListener("resize", redraw);
  addEventListener("scroll", hideTooltip);
  addEventListener("beforeprint", drawNow);
  drawNow();
}

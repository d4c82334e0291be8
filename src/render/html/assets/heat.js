// Many series at once: a row each, coloured by its mean.

// From dark to light, so it reads in grey too. These are points on the viridis scale.
const HEAT_COLOURS = [
  [68, 1, 84],
  [59, 82, 139],
  [33, 145, 140],
  [94, 201, 98],
  [253, 231, 37],
];
const HEAT_TOP = 30;
const MAX_HEAT_HEIGHT = 340;

function heatColour(share) {
  const place = clamp(share, 0, 1) * (HEAT_COLOURS.length - 1);
  const index = Math.min(Math.floor(place), HEAT_COLOURS.length - 2);
  return HEAT_COLOURS[index].map(
    (part, i) => part + (place - index) * (HEAT_COLOURS[index + 1][i] - part),
  );
}

// Where rows share a line of pixels, the one furthest from the column's mean stands for them, so
// that a straggler is never hidden. A row that has no reading there is the furthest of all.
function oddestRows(rows, time, lineCount) {
  const values = rows.map((row) => row.mean[Math.floor(time / row.step)] ?? null);
  const known = values.filter((value) => value !== null);
  const mean = known.reduce((sum, value) => sum + value, 0) / known.length;
  const distance = (value) => (value === null ? Infinity : Math.abs(value - mean));
  const lines = new Array(lineCount);
  values.forEach((value, i) => {
    const line = Math.floor((i * lineCount) / rows.length);
    if (!lines[line] || distance(value) > distance(lines[line].value))
      lines[line] = { row: rows[i], value };
  });
  return lines;
}

function heatImage(rows, step, columnCount, lineCount, [low, high]) {
  const image = new ImageData(columnCount, lineCount);
  for (let x = 0; x < columnCount; x++) {
    oddestRows(rows, (x + 0.5) * step, lineCount).forEach(({ value }, y) => {
      if (value !== null)
        image.data.set(
          [...heatColour((value - low) / (high - low || 1)), 255],
          4 * (y * columnCount + x),
        );
    });
  }
  const canvas = Object.assign(element("canvas"), { width: columnCount, height: lineCount });
  canvas.getContext("2d").putImageData(image, 0, 0);
  return canvas;
}

function paintHeatKey(surface, range, unit) {
  const [low, high] = range.map((value) => valueText(value, unit));
  const left = LEFT + surface.context.measureText(low).width + 6;
  for (let x = 0; x < 70; x++)
    surface.box(left + x, left + x + 1, 11, 19, `rgb(${heatColour(x / 69).join()})`);
  surface.label(low, left - 6, 15, "right");
  surface.label(high, left + 76, 15, "left");
}

function startHeatMap(chart, axis) {
  const rows = chart.series.filter((series) => series.row);
  const means = rows.flatMap((row) => row.mean).filter((value) => value !== null);
  const range = [means.reduce((a, b) => Math.min(a, b)), means.reduce((a, b) => Math.max(a, b))];
  const step = Math.max(Math.min(...rows.map((row) => row.step)), axis.last / 2048);
  const columnCount = Math.ceil(axis.last / step);
  const lineCount = Math.min(rows.length, MAX_HEAT_HEIGHT);
  const height = lineCount * Math.min(Math.floor(MAX_HEAT_HEIGHT / lineCount), 10);
  const image = heatImage(rows, step, columnCount, lineCount, range);
  const yOf = (index) => HEAT_TOP + ((index + 0.5) * height) / rows.length;
  const rowAt = (time, y) =>
    oddestRows(rows, time, lineCount)[Math.floor(((y - HEAT_TOP) * lineCount) / height)]?.row;

  chart.figure.append(
    element("p", "remark", "Each row's colour is its mean per device. Pick a row to draw it."),
  );
  new Surface(chart.figure, axis, `${chart.title}, a row each`, {
    hasAxis: true,
    height: () => HEAT_TOP + height + AXIS_HEIGHT,
    paint(surface) {
      paintHeatKey(surface, range, chart.unit);
      surface.clipped(HEAT_TOP, HEAT_TOP + height, () => {
        surface.context.imageSmoothingEnabled = false;
        surface.context.drawImage(
          image,
          surface.x(0),
          HEAT_TOP,
          (columnCount * step) / surface.perPixel,
          height,
        );
      });
      const chosen = rows.findIndex((row) => row.name === picked);
      let freeFrom = 0;
      rows.forEach(({ name }, i) => {
        const isNewHost = i === 0 || shortName(name) !== shortName(rows[i - 1].name);
        if (!isNewHost || yOf(i) < freeFrom) return;
        freeFrom = yOf(i) + 24;
        if (chosen < 0 || Math.abs(yOf(i) - yOf(chosen)) > 12)
          surface.label(shortName(name), LEFT - 4, yOf(i), "right");
      });
      if (chosen >= 0) {
        surface.label(shortName(picked), LEFT - 4, yOf(chosen), "right", theme.accent);
        surface.box(LEFT, LEFT + 10, yOf(chosen) - 1.5, yOf(chosen) + 1.5, theme.accent);
      }
      surface.paintAxis();
    },
    describe(surface, time, y) {
      const row = rowAt(time, y);
      const column = row && columnAt(row, surface, time);
      return (
        row && {
          heading: axis.heading(time),
          rows: [column ? describeColumn(chart, row, column) : [row.name, "unknown"]],
        }
      );
    },
    click: (surface, time, y) => rowAt(time, y) && pick(rowAt(time, y).name),
  });
}

// The host's own name, with no channel and no domain. Hosts differ at the end, so that is kept.
function shortName(name) {
  const host = name.replace(/\/[^/]*:[^/]*$/, "").split(".")[0];
  return host.length > 8 ? `…${host.slice(-7)}` : host;
}

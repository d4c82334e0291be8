// Series over time: a line for the mean, a band for the extremes, and hatching where throttled.

const STRIP_HEIGHT = 7;
const PLOT_TOP = 12;

// Joins bins so that none is under a pixel wide. A peak then stays both visible and easy to hit.
function binsPerColumn(series, surface) {
  return Math.max(Math.ceil(surface.perPixel / series.step), 1);
}

function columnOf(series, first, count) {
  const column = { from: first * series.step, to: (first + count) * series.step };
  Object.assign(column, { mean: 0, low: Infinity, high: -Infinity, throttled: 0, reasons: 0 });
  let known = 0;
  for (let i = first; i < Math.min(first + count, series.mean.length); i++) {
    if (series.mean[i] === null) continue;
    known++;
    column.mean += series.mean[i];
    column.low = Math.min(column.low, (series.low ?? series.mean)[i]);
    column.high = Math.max(column.high, (series.high ?? series.mean)[i]);
    column.throttled += series.throttled?.[i] ?? 0;
    column.reasons |= series.reasons?.[i] ?? 0;
  }
  column.mean /= known;
  column.throttled /= known;
  return known ? column : null;
}

function columnAt(series, surface, time) {
  const count = binsPerColumn(series, surface);
  const index = Math.floor(Math.min(time, surface.axis.last * (1 - 1e-9)) / series.step / count);
  return columnOf(series, index * count, count);
}

// The visible columns, in runs with no gap.
function runsOf(series, surface) {
  const count = binsPerColumn(series, surface);
  const end = Math.min(surface.axis.high / series.step, series.mean.length);
  const runs = [[]];
  for (let i = Math.floor(surface.axis.low / series.step / count) * count; i < end; i += count) {
    const column = columnOf(series, i, count);
    if (column) runs.at(-1).push(column);
    else if (runs.at(-1).length) runs.push([]);
  }
  return runs;
}

// Wide columns are steps, since each is a mean over its width. Narrow ones look better joined up.
function outline(run, key, surface, y) {
  return run.flatMap((column, i) => {
    const [from, to, row] = [surface.x(column.from), surface.x(column.to), y(column[key])];
    const isStep = to - from > 4 || i === 0 || i === run.length - 1;
    return isStep
      ? [
          [from, row],
          [to, row],
        ]
      : [[(from + to) / 2, row]];
  });
}

function pathOf(points) {
  const path = new Path2D();
  points.forEach(([x, y]) => path.lineTo(x, y));
  return path;
}

function paintBand(surface, { series, runs, strength }, y, bandCount) {
  const { context } = surface;
  context.fillStyle = context.strokeStyle = colourOf(series);
  context.lineWidth = 1;
  for (const run of runs) {
    const high = outline(run, "high", surface, y);
    context.globalAlpha = (strength * 0.22) / Math.sqrt(bandCount);
    context.fill(pathOf([...high, ...outline(run, "low", surface, y).reverse()]));
    context.globalAlpha = strength * 0.55;
    context.stroke(pathOf(high));
  }
}

function paintMean(surface, { series, runs, strength }, y) {
  const { context } = surface;
  Object.assign(context, {
    strokeStyle: colourOf(series),
    globalAlpha: strength,
    lineWidth: 1.5,
    lineJoin: "round",
  });
  context.setLineDash(isDashed(series) ? [4, 3] : []);
  for (const run of runs) context.stroke(pathOf(outline(run, "mean", surface, y)));
  context.setLineDash([]);
}

function hatching(context) {
  const tile = Object.assign(element("canvas"), { width: 7, height: 7 });
  const pen = Object.assign(tile.getContext("2d"), { fillStyle: theme.throttle });
  for (let i = 0; i < 7; i++) pen.fillRect(i, 6 - i, 1, 1);
  return context.createPattern(tile, "repeat");
}

// Hatching behind the lines says when. A strip for each series, under the plot, says which.
function paintThrottling(surface, lines, bottom) {
  const strengths = new Float32Array(surface.width + 1);
  lines.forEach(({ series, runs, strength }, row) => {
    const top = bottom + 5 + row * STRIP_HEIGHT;
    surface.box(LEFT, surface.right, top, top + STRIP_HEIGHT - 2, theme.grid);
    for (const column of runs.flat().filter((each) => each.throttled > 0)) {
      const [from, to] = [column.from, column.to].map((time) => Math.round(surface.x(time)));
      const share = column.throttled / 100;
      surface.box(
        from,
        to,
        top,
        top + STRIP_HEIGHT - 2,
        colourOf(series),
        strength * (0.3 + 0.7 * share),
      );
      for (let x = Math.max(from, LEFT); x < Math.min(to, surface.right); x++)
        strengths[x] = Math.max(strengths[x], strength * share);
    }
  });
  const pattern = hatching(surface.context);
  strengths.forEach(
    (strength, x) =>
      strength > 0 && surface.box(x, x + 1, PLOT_TOP, bottom, pattern, 0.45 * strength),
  );
  surface.label(
    "throttled",
    LEFT - 6,
    bottom + 10 + (lines.length * STRIP_HEIGHT) / 2,
    "right",
    theme.throttle,
  );
}

function describeColumn(chart, series, column) {
  const [low, high] = [column.low, column.high].map((value) => valueText(value, chart.unit));
  const details = low === high ? [] : [`${low} to ${high}`];
  const reasons = (chart.reasons ?? "").split(" ").filter((_, bit) => column.reasons & (1 << bit));
  if (reasons.length)
    details.push(`throttled ${percentText(column.throttled)}: ${reasons.join(", ")}`);
  return [[swatch(series), series.name], valueText(column.mean, chart.unit), details.join(" · ")];
}

function startLines(chart, axis, windows) {
  const shown = () => chart.series.filter((series) => !series.onlyPicked || series.name === picked);
  const stripsHeight = () => {
    const count = shown().filter((series) => series.throttled).length;
    return count && count * STRIP_HEIGHT + 8;
  };
  if (chart.series[0]?.colour >= 0) addLegend(chart, shown);
  new Surface(chart.figure, axis, chart.title, {
    hasAxis: true,
    height: () => (shown().length ? ("small" in chart ? 140 : 270) + stripsHeight() : 0),
    paint(surface) {
      const bottom = surface.height - AXIS_HEIGHT - stripsHeight();
      const lines = shown().map((series, _, all) => ({
        series,
        runs: runsOf(series, surface),
        strength: strengthOf(series, all),
      }));
      const columns = lines.flatMap((line) => line.runs.flat());
      const high = columns.reduce((most, column) => Math.max(most, column.high), 0);
      const low = columns.reduce(
        (least, column) => Math.min(least, column.low),
        "fromZero" in chart ? 0 : high,
      );
      paintWindows(surface, windows, PLOT_TOP, bottom);
      const y = surface.paintScale(low, high, PLOT_TOP, bottom, chart.unit);
      if (stripsHeight())
        paintThrottling(
          surface,
          lines.filter((line) => line.series.throttled),
          bottom,
        );
      lines.sort((a, b) => a.strength - b.strength);
      surface.clipped(0, bottom + 2, () => {
        lines.forEach((line) => line.series.high && paintBand(surface, line, y, lines.length));
        lines.forEach((line) => paintMean(surface, line, y));
      });
      surface.paintAxis();
    },
    describe(surface, time) {
      const rows = shown().map((series) => {
        const column = columnAt(series, surface, time);
        return column
          ? describeColumn(chart, series, column)
          : [[swatch(series), series.name], "unknown", ""];
      });
      return { heading: [axis.heading(time), ...windowsAt(windows, time)].join(" · "), rows };
    },
  });
  if (chart.series.some((series) => series.row)) startHeatMap(chart, axis);
}

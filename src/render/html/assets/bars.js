// Windows: a row of bars for each name. A bar is [start, length, count, share of it that was open].

const ROW_HEIGHT = 27;
const BAR_HEIGHT = 10;
const PIXELS_PER_GUIDED_BAR = 100;

function isVisible([from, length], axis) {
  return from + length >= axis.low && from <= axis.high;
}

function barAt(row, time, slack) {
  const holds = (margin) =>
    row.bars.find(([from, length]) => time >= from - margin && time <= from + length + margin);
  return holds(0) ?? holds(slack);
}

function windowsAt(rows, time) {
  return rows.filter((row) => barAt(row, time, 0)?.[3] > 0.9).map((row) => row.name);
}

// Behind another chart: shading for the chosen name, and the edges of names with few bars in view.
function paintWindows(surface, rows, top, bottom) {
  for (const row of rows) {
    const bars = row.bars.filter((bar) => isVisible(bar, surface.axis));
    for (const [from, length, , share] of bars) {
      const [left, right] = [surface.x(from), surface.x(from + length)];
      if (row.name === (pointed ?? picked))
        surface.box(left, right, top, bottom, theme.bar, 0.04 + 0.14 * share);
      if (bars.length * PIXELS_PER_GUIDED_BAR <= surface.width)
        [left, right].forEach((x) => surface.rule(x, top, bottom, theme.line));
    }
  }
}

function paintBarRow(surface, row, top) {
  const isChosen = row.name === (pointed ?? picked);
  const [barTop, barBottom] = [top + ROW_HEIGHT - BAR_HEIGHT - 1, top + ROW_HEIGHT - 1];
  surface.label(
    row.name,
    LEFT,
    top + 9,
    "left",
    isChosen ? theme.accent : theme.ink,
    surface.right - LEFT,
  );
  surface.box(LEFT, surface.right, barTop, barBottom, theme.grid);
  for (const [from, length, , share] of row.bars.filter((bar) => isVisible(bar, surface.axis))) {
    const [left, right] = [from, from + length].map((time) => Math.round(surface.x(time)));
    const gap = right - left > 4 ? 1 : 0;
    surface.box(
      left,
      right - gap,
      barTop,
      barBottom,
      isChosen ? theme.accent : theme.bar,
      0.3 + 0.7 * share,
    );
  }
}

function startBars(chart, axis) {
  const rowAt = (y) => chart.series[Math.floor(y / ROW_HEIGHT)];
  new Surface(chart.figure, axis, chart.title, {
    height: () => chart.series.length * ROW_HEIGHT,
    paint: (surface) => chart.series.forEach((row, i) => paintBarRow(surface, row, i * ROW_HEIGHT)),
    describe(surface, time, y) {
      const bar = rowAt(y) && barAt(rowAt(y), time, 3 * surface.perPixel);
      if (!bar) return null;
      const [from, length, count, share] = bar;
      const detail =
        count > 1 ? `${count} windows, open ${percentText(100 * share)} of this time` : "";
      const heading = `${axis.exactText(from)} to ${axis.exactText(from + length)}`;
      return { heading, rows: [[rowAt(y).name, durationText(length), detail]] };
    },
    click: (surface, time, y) => rowAt(y) && pick(rowAt(y).name),
  });
}

// A horizontal axis that charts share: how far it is zoomed, and what the pointer is doing on it.

class Axis {
  // `unit` is null for elapsed time, and empty for a count.
  constructor(first, last, { unit = null, startUnix = NaN } = {}) {
    Object.assign(this, { first, last, unit, startUnix });
    this.low = first;
    this.high = last;
    this.cursor = null;
    this.selection = null;
  }

  get isZoomed() {
    return this.low > this.first || this.high < this.last;
  }

  show(low, high) {
    const whole = this.last - this.first;
    const width = clamp(high - low, whole / 1000, whole);
    this.low = clamp((low + high - width) / 2, this.first, this.last - width);
    this.high = this.low + width;
    if (width > whole * 0.9999) [this.low, this.high] = [this.first, this.last];
    redraw();
  }

  reset() {
    this.show(this.first, this.last);
  }

  zoom(factor, centre = (this.low + this.high) / 2) {
    this.show(centre - (centre - this.low) / factor, centre + (this.high - centre) / factor);
  }

  pan(share) {
    const distance = share * (this.high - this.low);
    this.show(this.low + distance, this.high + distance);
  }

  tickStep(count) {
    // A count has no fractions.
    const least = Math.max((this.high - this.low) / count, this.unit === "" ? 1 : 0);
    return (this.unit === null ? timeStep : roundStep)(least);
  }

  text(value, step) {
    if (this.unit === null) return elapsedText(value, step, this.last);
    const { factor, unit } = scaledUnit(this.unit, this.last / 2);
    return `${(value / factor).toFixed(decimalsOf(step / factor))} ${unit}`;
  }

  // More finely than the ticks, for tooltips.
  exactText(value) {
    return this.text(value, Math.min((this.high - this.low) / 200, 1));
  }

  heading(value) {
    const date = Number.isFinite(this.startUnix) ? ` · ${dateText(this.startUnix + value)}` : "";
    return this.exactText(value) + date;
  }
}

function makeToolbar(axis) {
  const range = element("output");
  const actions = [
    ["‹", "Earlier", () => axis.pan(-0.5), () => axis.low > axis.first],
    ["›", "Later", () => axis.pan(0.5), () => axis.high < axis.last],
    ["−", "Zoom out", () => axis.zoom(0.5), () => axis.isZoomed],
    ["+", "Zoom in", () => axis.zoom(2), () => true],
    ["Reset", "Reset", () => axis.reset(), () => axis.isZoomed],
  ];
  const buttons = actions.map(([text, label, action]) => button(text, action, label));
  const hint = matchMedia("(hover: none)").matches
    ? "Pinch to zoom"
    : "Drag across a chart to zoom";
  onRedraw(() => {
    range.textContent = axis.isZoomed
      ? `${axis.exactText(axis.low)} to ${axis.exactText(axis.high)}`
      : hint;
    buttons.forEach((each, i) => (each.disabled = !actions[i][3]()));
  });
  return element("div", "toolbar", range, ...buttons);
}

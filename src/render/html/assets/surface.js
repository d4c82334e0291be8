// A canvas over an axis: its frame, its gestures and its tooltip. Each chart gives it a painter:
//   height()         in CSS pixels; 0 hides it
//   hasAxis          whether that height includes the axis's labels
//   paint(surface)
//   describe(surface, value, y)   {heading, rows} for the tooltip, or null
//   click(surface, value, y)      optional

const LEFT = 64;
const RIGHT = 8;
const AXIS_HEIGHT = 22;
const DRAG_PIXELS = 6;

class Surface {
  constructor(parent, axis, label, painter) {
    Object.assign(this, { axis, painter });
    this.canvas = parent.appendChild(element("canvas"));
    this.canvas.setAttribute("role", "img");
    this.canvas.setAttribute("aria-label", label);
    this.context = this.canvas.getContext("2d");
    this.pointers = new Map();
    this.listen();
    onRedraw(() => this.draw());
  }

  get right() {
    return this.width - RIGHT;
  }

  x(value) {
    const { low, high } = this.axis;
    return LEFT + ((value - low) / (high - low)) * (this.right - LEFT);
  }

  valueAt(x) {
    const { low, high } = this.axis;
    return low + clamp((x - LEFT) / (this.right - LEFT), 0, 1) * (high - low);
  }

  get perPixel() {
    return (this.axis.high - this.axis.low) / (this.right - LEFT);
  }

  draw() {
    const { canvas, context, axis } = this;
    this.height = this.painter.height();
    canvas.hidden = this.height === 0;
    canvas.style.height = `${this.height}px`;
    this.width = canvas.clientWidth;
    if (this.right <= LEFT) return;
    canvas.width = Math.round(this.width * devicePixelRatio);
    canvas.height = Math.round(this.height * devicePixelRatio);
    context.scale(devicePixelRatio, devicePixelRatio);
    context.font = `11.5px ${theme.font}`;
    context.textBaseline = "middle";
    this.painter.paint(this);
    const bottom = this.height - (this.painter.hasAxis ? AXIS_HEIGHT : 0);
    if (axis.selection)
      this.box(...axis.selection.map((value) => this.x(value)), 0, bottom, theme.accent, 0.15);
    else if (axis.cursor !== null) this.rule(this.x(axis.cursor), 0, bottom, theme.faint);
  }

  // It is cut to the plot, and is never too thin to see.
  box(from, to, top, bottom, style, alpha = 1) {
    const left = Math.max(Math.min(from, to), LEFT);
    const right = Math.min(Math.max(from, to), this.right);
    if (right < left) return;
    Object.assign(this.context, { fillStyle: style, globalAlpha: alpha });
    // On whole device pixels, neighbours meet with no seam.
    const [x, end] = [left, Math.max(right, left + 1)].map(
      (edge) => Math.round(edge * devicePixelRatio) / devicePixelRatio,
    );
    this.context.fillRect(x, top, end - x, bottom - top);
    this.context.globalAlpha = 1;
  }

  rule(x, top, bottom, style) {
    this.box(Math.round(x), Math.round(x), top, bottom, style);
  }

  label(text, x, y, align, style = theme.faint, room = Infinity) {
    let shown = text;
    for (let length = text.length; this.context.measureText(shown).width > room && length > 1; ) {
      length = Math.floor(length * 0.9);
      shown = `${text.slice(0, length)}…`;
    }
    Object.assign(this.context, { fillStyle: style, textAlign: align });
    // A number that ran off the left edge would lose its leading digits, so it is squeezed instead.
    this.context.fillText(shown, x, y, align === "right" ? x : undefined);
  }

  clipped(top, bottom, paint) {
    this.context.save();
    this.context.beginPath();
    this.context.rect(LEFT, top, this.right - LEFT, bottom - top);
    this.context.clip();
    paint();
    this.context.restore();
  }

  paintAxis() {
    const { axis } = this;
    const step = axis.tickStep(Math.max((this.right - LEFT) / 75, 2));
    const top = this.height - AXIS_HEIGHT;
    for (const value of ticks(axis.low, axis.high, step)) {
      const text = axis.text(value, step);
      const half = this.context.measureText(text).width / 2;
      this.rule(this.x(value), top, top + 4, theme.faint);
      this.label(text, Math.min(this.x(value), this.width - half), top + 14, "center");
    }
  }

  // Draws the grid for values from `low` to `high`, and returns the function from value to y.
  paintScale(low, high, top, bottom, baseUnit) {
    const step = roundStep((high - low || Math.abs(high) / 10 || 1) / ((bottom - top) / 32));
    const last = Math.ceil(high / step - 1e-6) * step || step;
    const first = Math.min(Math.floor(low / step + 1e-6) * step, last - step);
    const y = (value) => bottom - ((value - first) / (last - first)) * (bottom - top);
    const { factor, unit } = scaledUnit(baseUnit, last / 2);
    for (const value of ticks(first, last, step)) {
      const row = Math.round(y(value));
      this.box(LEFT, this.right, row, row + 1, value === first ? theme.line : theme.grid);
      const text = (value / factor).toFixed(decimalsOf(step / factor));
      this.label(value > last - step / 2 ? `${text} ${unit}` : text, LEFT - 6, row, "right");
    }
    return y;
  }

  listen() {
    const on = (type, handle) => this.canvas.addEventListener(type, handle, { passive: false });
    on("pointerdown", (event) => this.press(event));
    on("pointermove", (event) => this.move(event));
    on("pointerup", (event) => this.release(event));
    on("pointercancel", () => this.leave());
    // A finger leaves as soon as it lifts, and its tooltip should stay to be read.
    on("pointerleave", (event) => event.pointerType !== "touch" && this.leave());
    on("dblclick", () => this.axis.reset());
    on("wheel", (event) => this.wheel(event));
  }

  press(event) {
    this.canvas.setPointerCapture(event.pointerId);
    this.pointers.set(event.pointerId, { from: event.offsetX, x: event.offsetX });
    this.hover(event);
  }

  move(event) {
    const pointer = this.pointers.get(event.pointerId);
    if (pointer && this.pointers.size === 2) return this.pinch(pointer, event.offsetX);
    if (pointer) pointer.x = event.offsetX;
    if (
      pointer &&
      event.pointerType !== "touch" &&
      Math.abs(pointer.x - pointer.from) > DRAG_PIXELS
    )
      this.axis.selection = [this.valueAt(pointer.from), this.valueAt(pointer.x)];
    this.hover(event);
  }

  release(event) {
    const pointer = this.pointers.get(event.pointerId);
    const { selection } = this.axis;
    this.pointers.delete(event.pointerId);
    if (selection) {
      this.leave();
      this.axis.show(Math.min(...selection), Math.max(...selection));
    } else if (pointer && Math.abs(event.offsetX - pointer.from) <= DRAG_PIXELS) {
      this.painter.click?.(this, this.valueAt(event.offsetX), event.offsetY);
    }
  }

  // Each finger keeps the moment that is under it.
  pinch(pointer, x) {
    const other = [...this.pointers.values()].find((each) => each !== pointer);
    const [before, after] = [pointer.x - other.x, x - other.x];
    pointer.x = x;
    pointer.from = other.from = NaN;
    if (before * after > DRAG_PIXELS ** 2) this.axis.zoom(after / before, this.valueAt(other.x));
    this.axis.cursor = null;
    hideTooltip();
  }

  // A plain vertical wheel still scrolls the page.
  wheel(event) {
    const sideways = Math.abs(event.deltaX) > Math.abs(event.deltaY);
    if (event.ctrlKey || event.metaKey)
      this.axis.zoom(Math.exp(-clamp(event.deltaY, -50, 50) / 100), this.valueAt(event.offsetX));
    else if (this.axis.isZoomed && (sideways || event.shiftKey))
      this.axis.pan((sideways ? event.deltaX : event.deltaY) / this.width);
    else return;
    event.preventDefault();
  }

  hover(event) {
    this.axis.cursor = this.valueAt(event.offsetX);
    const content = this.painter.describe(this, this.axis.cursor, event.offsetY);
    if (content) showTooltip(content, event);
    else hideTooltip();
    redraw();
  }

  leave() {
    this.pointers.clear();
    this.axis.cursor = this.axis.selection = null;
    hideTooltip();
    redraw();
  }
}

// Numbers and times as text, and where an axis puts its ticks. Nothing here uses the locale.

const TIME_STEPS = [
  1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 10800, 21600, 43200,
];
const DAY = 86400;
const PREFIXES = ["p", "n", "µ", "m", "", "k", "M", "G", "T"];
// The powers of 1000 that a unit's prefix may stand for. A unit of work can be of any size.
const PREFIX_RANGES = { W: [0, 4], J: [-4, 4], s: [-4, 0], "/s": [0, 4] };

function roundStep(least) {
  const power = 10 ** Math.floor(Math.log10(least));
  return power * [1, 2, 5, 10].find((factor) => factor * power >= least * 0.999);
}

function timeStep(least) {
  if (least < 1) return roundStep(least);
  return TIME_STEPS.find((step) => step >= least) ?? DAY * roundStep(Math.max(least / DAY, 1));
}

function ticks(low, high, step) {
  const first = Math.ceil(low / step - 1e-6);
  const count = Math.floor(high / step + 1e-6) - first + 1;
  return Array.from({ length: count }, (_, i) => (first + i) * step);
}

function decimalsOf(step) {
  return clamp(-Math.floor(Math.log10(step) + 1e-9), 0, 20);
}

// With the prefix that suits `size`.
function scaledUnit(unit, size) {
  const [least, most] = PREFIX_RANGES[unit] ?? [0, 0];
  const power = size ? clamp(Math.floor(Math.log10(Math.abs(size)) / 3), least, most) : 0;
  return { factor: 1000 ** power, unit: PREFIXES[PREFIXES.indexOf("") + power] + unit };
}

function valueText(value, baseUnit) {
  const { factor, unit } = scaledUnit(baseUnit, value);
  const scaled = value / factor;
  return `${Math.abs(scaled) >= 100 ? Math.round(scaled) : Number(scaled.toPrecision(3))} ${unit}`;
}

// "2.5 s", "12:05", "3:00:30", as finely as `step` needs. `longest` sets the form for a whole axis.
function elapsedText(seconds, step, longest) {
  const decimals = decimalsOf(step);
  if (longest < 120) return `${seconds.toFixed(decimals)} s`;
  if (step >= DAY) return `${Math.round(seconds / DAY)} d`;
  if (step >= 3600) return `${Math.round(seconds / 3600)} h`;
  const rounded = Number(seconds.toFixed(decimals));
  const rest = (rounded % 60).toFixed(decimals).padStart(decimals ? decimals + 3 : 2, "0");
  const minutes = Math.floor(rounded / 60);
  if (longest < 3600) return `${minutes}:${rest}`;
  return `${Math.floor(minutes / 60)}:${String(minutes % 60).padStart(2, "0")}:${rest}`;
}

function durationText(seconds) {
  if (seconds < 120) return valueText(seconds, "s");
  return seconds < 7200 ? valueText(seconds / 60, "min") : valueText(seconds / 3600, "h");
}

function dateText(unixSeconds) {
  return `${new Date(unixSeconds * 1000).toISOString().slice(0, 19).replace("T", " ")} UTC`;
}

function percentText(percent) {
  return percent < 1 ? "under 1%" : `${Math.round(percent)}%`;
}

function clamp(value, low, high) {
  return Math.min(Math.max(value, low), high);
}

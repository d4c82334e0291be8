// How series are told apart: their colours, their legend, and which one stands out.

function colourOf(series) {
  return series.colour < 0 ? theme.faint : theme.series[series.colour % theme.series.length];
}

function isDashed(series) {
  return series.colour >= theme.series.length;
}

function swatch(series) {
  const made = element("span", isDashed(series) ? "swatch dashed" : "swatch");
  made.style.color = colourOf(series);
  return made;
}

function addLegend(chart, shown) {
  const legend = chart.figure.appendChild(element("div", "legend"));
  let drawn = null;
  onRedraw(() => {
    const wanted = JSON.stringify([theme.isDark, shown().map((series) => series.name)]);
    if (wanted !== drawn) {
      drawn = wanted;
      legend.replaceChildren(...shown().map(legendEntry));
    }
    for (const entry of legend.children) entry.ariaPressed = entry.textContent === picked;
  });
}

function legendEntry(series) {
  const entry = button([swatch(series), series.name], () => pick(series.name));
  entry.addEventListener(
    "pointerenter",
    (event) => event.pointerType === "mouse" && pointAt(series.name),
  );
  entry.addEventListener("pointerleave", () => pointAt(null));
  return entry;
}

// The others fade while one is pointed at or picked.
function strengthOf(series, shown) {
  const chosen = shown.find((each) => each.name === (pointed ?? picked) && !each.onlyPicked);
  return chosen && chosen !== series ? 0.15 : 1;
}

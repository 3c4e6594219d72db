// The three plots. Text drawn on a canvas is never markup.

const style = getComputedStyle(document.documentElement);
const colour = (name) => style.getPropertyValue(`--${name}`);
const LINK_COLOURS = ["#ff9f43", "#c792ea", "#4dd0e1", "#ffd54f", "#f48fb1", "#aed581", "#7986cb"];
const links = new Map([["unknown", colour("unchecked")]]);
const HOPS_SHOWN_S = 0.5;

export function linkColour(label) {
  if (!links.has(label)) links.set(label, LINK_COLOURS[(links.size - 1) % LINK_COLOURS.length]);
  return links.get(label);
}

export const verdictOf = (aircraft) => (aircraft.alerts ? "mismatch" : aircraft.verdict);

function padded(values, least) {
  const [low, high] = [Math.min(...values), Math.max(...values)];
  const half = Math.max((high - low) * 0.58, least / 2);
  return [(low + high) / 2 - half, (low + high) / 2 + half];
}

function ticks([low, high], count) {
  const rough = (high - low) / count;
  const power = 10 ** Math.floor(Math.log10(rough));
  const step = power * [1, 2, 5, 10].find((multiple) => multiple * power >= rough);
  const first = Math.ceil(low / step);
  return Array.from({ length: count + 1 }, (_, index) => (first + index) * step)
    .filter((value) => value <= high)
    .map((value) => Number(value.toPrecision(8)));
}

// Clears a canvas and draws its grid. Returns its pen, and the scales from data to pixels.
function axes(canvas, xs, ys, xUnit, yUnit) {
  const [width, height] = [canvas.clientWidth, canvas.clientHeight];
  [canvas.width, canvas.height] = [width * devicePixelRatio, height * devicePixelRatio];
  const pen = canvas.getContext("2d");
  pen.scale(devicePixelRatio, devicePixelRatio);
  pen.font = "11px system-ui, sans-serif";
  const [left, bottom] = [62, height - 18];
  const x = (value) => left + ((value - xs[0]) / (xs[1] - xs[0])) * (width - left - 22);
  const y = (value) => bottom - ((value - ys[0]) / (ys[1] - ys[0])) * (bottom - 6);
  const rule = (area, text, ...at) => {
    pen.fillStyle = colour("line");
    pen.fillRect(...area);
    pen.fillStyle = colour("faint");
    pen.fillText(text, ...at);
  };
  pen.textAlign = "center";
  for (const tick of ticks(xs, Math.ceil(width / 90))) {
    rule([x(tick), 0, 1, bottom], `${tick}${xUnit}`, x(tick), height - 4);
  }
  pen.textAlign = "right";
  for (const tick of ticks(ys, Math.ceil(height / 45))) {
    rule([left, y(tick), width, 1], `${tick}${yUnit}`, left - 4, y(tick) + 4);
  }
  pen.textAlign = "left";
  return { pen, x, y };
}

export function drawMap(canvas, aircraft, sensors) {
  const placed = aircraft.filter(({ details }) => "latitude" in details && "longitude" in details);
  const homes = sensors.map((sensor) => sensor.position).filter(Boolean);
  const places = [...placed.map(({ details }) => [details.latitude, details.longitude]), ...homes];
  if (!places.length) return void (canvas.width = 0);
  let [norths, easts] = [0, 1].map((axis) => padded(places.map((place) => place[axis]), 0.2));
  // A mile east should be as long as a mile north.
  const aspect = canvas.clientWidth / canvas.clientHeight / Math.cos((places[0][0] * Math.PI) / 180);
  easts = padded(easts, (norths[1] - norths[0]) * aspect);
  norths = padded(norths, (easts[1] - easts[0]) / aspect);
  const { pen, x, y } = axes(canvas, easts, norths, "°", "°");
  pen.fillStyle = colour("text");
  for (const [north, east] of homes) pen.fillRect(x(east) - 3, y(north) - 3, 6, 6);
  for (const each of placed.sort((a, b) => a.alerts - b.alerts)) {
    const { latitude, longitude, track = 0, callsign } = each.details;
    pen.save();
    pen.fillStyle = colour(verdictOf(each));
    pen.globalAlpha = each.age_s > 30 ? 0.5 : 1;
    pen.translate(x(longitude), y(latitude));
    const isAtRight = x(longitude) > canvas.clientWidth - 70;
    pen.textAlign = isAtRight ? "right" : "left";
    if (each.alerts || placed.length <= 40) pen.fillText(callsign || each.icao, isAtRight ? -10 : 10, 4);
    pen.rotate((track * Math.PI) / 180);
    pen.fill(new Path2D("M0 -8 L5 6 L0 3 L-5 6 Z"));
    pen.restore();
  }
}

export function drawHops(canvas, hops) {
  const recent = hops.filter(([age]) => age >= 0 && age < HOPS_SHOWN_S);
  canvas.hidden = !recent.length;
  if (canvas.hidden) return;
  const band = padded(recent.map((hop) => hop[2]), 4);
  const { pen, x, y } = axes(canvas, [-HOPS_SHOWN_S * 1e3, 0], band, " ms", " MHz");
  for (const [age, duration, megahertz, label] of recent) {
    pen.fillStyle = linkColour(label);
    pen.fillRect(x(-age * 1e3), y(megahertz) - 2, Math.max(x(duration * 1e3) - x(0), 2), 4);
  }
}

export function drawEvidence(canvas, { known_phase_rad: known, suspect_phase_rad: suspect }) {
  canvas.hidden = !(known?.length && suspect?.length);
  if (canvas.hidden) return;
  const { pen, x, y } = axes(canvas, [0, 120], padded([...known, ...suspect], 0.2), " µs", " rad");
  pen.lineWidth = 2;
  for (const [curve, verdict] of [[known, "match"], [suspect, "mismatch"]]) {
    pen.strokeStyle = colour(verdict);
    pen.beginPath();
    curve.forEach((phase, index) => pen.lineTo(x(((index + 0.5) * 120) / curve.length), y(phase)));
    pen.stroke();
  }
}

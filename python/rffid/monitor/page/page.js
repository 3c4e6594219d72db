// Fills the page from a snapshot. Everything from a sensor goes in as text, never as markup.

import { drawEvidence, drawHops, drawMap, linkColour, verdictOf } from "./plots.js";

const byId = (id) => document.getElementById(id);
const moment = (time, sample) => (time ? `${time.slice(11, 19)} UTC` : `sample ${sample.toLocaleString()}`);
const counts = (source, names) =>
  names.filter((name) => source[name]).map((name) => `${name} ${source[name].toLocaleString()}`);

function element(tag, className, ...children) {
  const made = document.createElement(tag);
  made.className = className;
  made.append(...children.map((child) => child ?? ""));
  return made;
}

const row = (className, cells) => element("tr", className, ...cells.map((cell) => element("td", "", cell)));

function sensorItem(sensor) {
  const state = sensor.health === "stale" ? `stale, silent for ${Math.round(sensor.age_s)} s` : sensor.health;
  const facts = [`${sensor.sensor} ${sensor.receiver}: ${state}`, `${sensor.rate / 1e6} MS/s`];
  if (sensor.noise_dbfs) facts.push(`${Math.round(sensor.noise_dbfs)} dBFS`);
  if (sensor.heard < 0.99) facts.push(`hears ${Math.round(sensor.heard * 100)} %`);
  facts.push(...counts(sensor, ["overflows", "dropped", "errors"]));
  return element("li", sensor.health, facts.join(" · "));
}

function aircraftRow(each) {
  const verdict = element("span", verdictOf(each), each.alerts ? `${each.verdict}, alert` : each.verdict);
  const { callsign, altitude } = each.details;
  return row(each.alerts ? "alert" : "", [each.icao, callsign, altitude, each.frames, each.score?.toFixed(1), verdict]);
}

function emitterRow(each) {
  const link = element("span", "", `■ ${each.unit ? `${each.unit} (${each.label})` : each.label}`);
  link.style.color = linkColour(each.label);
  const period = each.period_s && `${(each.period_s * 1e3).toFixed(2)} ms`;
  const since = moment(each.first_time, each.first_sample);
  const state = each.state === "lost" ? "lost" : each.age_s > 10 ? `${Math.round(each.age_s)} s ago` : "on air";
  return row(each.state, [link, each.sensor, since, period, each.channels_hz.length, state]);
}

function showAlerts(alerts) {
  const cards = alerts.toReversed().map((alert) => {
    const title = element("h3", "", `${alert.icao}: ${alert.reason.replace("_", " ")}`);
    const known = element("span", "match", "known transmitter");
    const suspect = element("span", "mismatch", "suspect");
    const { addresses, label, known_phase_rad: curve } = alert.evidence;
    const about = [`${alert.sensor}, ${moment(alert.time, alert.sample)}. `];
    if (addresses) about.push(`One transmitter sends ${addresses.join(", ")}.`);
    if (label) about.push(`The model names ${label}.`);
    if (curve) about.push("Carrier phase of the ", known, " and the ", suspect, ":");
    const card = element("article", "", title, element("p", "", ...about));
    return [card, card.appendChild(document.createElement("canvas")), alert.evidence];
  });
  byId("alerts").replaceChildren(...cards.map(([card]) => card));
  for (const [, canvas, evidence] of cards) drawEvidence(canvas, evidence);
}

let alertsShown = "";

function show({ aircraft, alerts, emitters, sensors, hops, troubles }) {
  const byName = (a, b) => `${a.sensor}${a.receiver}`.localeCompare(`${b.sensor}${b.receiver}`);
  byId("sensors").replaceChildren(...sensors.sort(byName).map(sensorItem));
  byId("troubles").textContent = counts(troubles, ["lost", "malformed", "restarts"]).join(" · ");
  aircraft.sort((a, b) => Boolean(b.alerts) - Boolean(a.alerts) || a.icao.localeCompare(b.icao));
  byId("aircraft").replaceChildren(...aircraft.map(aircraftRow));
  emitters.sort((a, b) => a.sensor.localeCompare(b.sensor) || b.emitter - a.emitter);
  byId("emitters").replaceChildren(...emitters.map(emitterRow));
  drawMap(byId("map"), aircraft, sensors);
  drawHops(byId("hops"), hops);
  // Left alone while nothing changes, so that they can be scrolled and read.
  const current = `${innerWidth} ${alerts.map((alert) => alert.seen)}`;
  if (current !== alertsShown) showAlerts(alerts);
  alertsShown = current;
}

async function refresh() {
  const state = await fetch("state", { signal: AbortSignal.timeout(5000) })
    .then((response) => response.json())
    .catch(() => null);
  setTimeout(refresh, 500);
  document.body.classList.toggle("offline", !state);
  if (state) return show(state);
  byId("sensors").replaceChildren(element("li", "stale", "The dashboard isn't answering"));
}

refresh();

"""Writes the .grc files in this folder, so that they can't drift apart. Edit this, not them."""

import itertools
import sys
from pathlib import Path

import yaml

from rffid.radios import CENTRES_HZ, RADIOS

TITLES = {"adsb": "ADS-B fingerprinting", "drone": "Drone controllers"}
FINDERS = {"adsb": "rffid_adsb_finder", "drone": "rffid_burst_capture"}
POOLS = {"adsb": ("verifier", "rffid_adsb_verifier"), "drone": ("tracker", "rffid_drone_tracker")}


class Canvas:
    def __init__(self, name, title):
        self._name, self._title = name, title
        self._blocks, self._connections = [], []
        self._settings = 0

    def add(self, name, kind, place, /, **parameters):
        parameters = {key: str(value) for key, value in parameters.items()}
        self._blocks.append(
            {"name": name, "id": kind, "parameters": parameters, "states": _at(*place)}
        )

    def setting(self, name, kind, /, **parameters):
        """A block in the row along the top."""
        self._settings += 1
        self.add(name, kind, (32 + 152 * self._settings, 8), **parameters)

    def parameter(self, name, label, value, kind):
        self.setting(name, "parameter", label=label, type=kind, value=value)

    def stream(self, source, sink):
        self._connections.append([source, "0", sink, "0"])

    def messages(self, *names):
        for source, sink in itertools.pairwise(names):
            self._connections.append(
                [source, "out", sink, "attr" if sink == "analogue_filter" else "in"]
            )

    def text(self):
        options = {
            "id": self._name,
            "title": self._title,
            "generate_options": "qt_gui",
            "output_language": "python",
        }
        document = {
            "options": {"parameters": options, "states": _at(8, 8)},
            "blocks": self._blocks,
            "connections": self._connections,
            "metadata": {"file_format": 1},
        }
        return yaml.safe_dump(document, sort_keys=False, default_flow_style=None, width=100)


def _at(x, y):
    return {"coordinate": [x, y], "rotation": 0, "state": "enabled"}


def add_radio(canvas, receiver, name):
    radio, place = RADIOS[name], (8, 200)
    canvas.parameter("address", "Radio address", repr(radio.address or "local:"), "str")
    canvas.parameter("samp_rate", "Sample rate", radio.rates[receiver], "eng_float")
    canvas.parameter("freq", "Frequency", CENTRES_HZ[receiver], "eng_float")
    canvas.setting(
        "gain", "variable_qtgui_range", label="Gain (dB)", rangeType="float",
        value=radio.gains_db[receiver], start=0, stop=radio.most_gain_db, step=1,
    )  # fmt: skip
    if radio.driver == "uhd":
        canvas.add(
            "source", "uhd_usrp_source", place, type="fc32", dev_addr="address", sync="pc_clock",
            samp_rate="samp_rate", center_freq0="freq", gain0="gain", ant0='"RX2"',
        )  # fmt: skip
        return {"live": True, "gapped": False}
    canvas.setting("gapped", "variable", value=f"samp_rate > {radio.streams_up_to}")
    kind, extra = (
        ("iio_pluto_source", {}) if name == "pluto" else ("iio_fmcomms2_source", {"rx2_en": False})
    )
    canvas.add(
        "source", kind, place, type="fc32", uri="address", frequency="int(freq)",
        samplerate="int(samp_rate)", buffer_size="1 << 20 if gapped else 32768",
        gain1="'manual'", manual_gain1="gain", bandwidth="int(min(samp_rate, 52e6))", **extra,
    )  # fmt: skip
    # The source ignores its own RF bandwidth field.
    canvas.add(
        "bandwidth", "iio_attr_updater", (8, 660), attr="rf_bandwidth",
        value="str(int(min(samp_rate, 56e6)))", interval=1000,
    )  # fmt: skip
    canvas.add(
        "analogue_filter", "iio_attr_sink", (280, 644), uri="address", device="ad9361-phy",
        channel="voltage0", attr_type=0, output=False,
    )  # fmt: skip
    canvas.messages("bandwidth", "analogue_filter")
    return {"live": True, "gapped": "gapped"}


def add_recording(canvas, receiver):
    canvas.parameter("file", "Recording", "''", "str")
    canvas.parameter("samp_rate", "Rate, for a raw file", 0, "eng_float")
    canvas.parameter("freq", "Frequency, if known", 0, "eng_float")
    canvas.parameter("pace", "Pace", 1, "eng_float")
    canvas.add(
        "source",
        "rffid_recording_source",
        (8, 200),
        file="file",
        rate="samp_rate",
        freq="freq",
        pace="pace",
    )
    axis = "self.waterfall.set_frequency_range(recording.freq or 0, recording.rate)"
    canvas.add(
        "axis",
        "snippet",
        (8, 480),
        section="main_after_init",
        code=f"recording = self.source.recording\n{axis}",
    )
    # The source's first tag replaces this rate.
    return {"live": False, "gapped": False, "rate": "samp_rate or 8e6"}


def add_chain(canvas, receiver, stream, radio):
    pool, pool_kind = POOLS[receiver]
    canvas.parameter("model", "Model, if not ours", "''", "str")
    canvas.parameter("endpoint", "ZMQ endpoint", "'tcp://127.0.0.1:5555'", "str")
    canvas.parameter("print_json", "JSON on stdout", 0, "intx")
    canvas.add(
        "finder", FINDERS[receiver], (320, 216), **{"rate": "samp_rate", "freq": "freq", **stream}
    )
    canvas.add("denoise", "rffid_wavelet_denoise", (576, 224), receiver=receiver, model="model")
    canvas.add("inference", "rffid_onnx_inference", (848, 232), receiver=receiver, model="model")
    kind = {"radio": repr(radio)} if receiver == "adsb" else {}
    canvas.add(pool, pool_kind, (1064, 240), model="model", live=stream["live"], **kind)
    canvas.add(
        "publisher", "rffid_event_publisher", (1280, 208), endpoint="endpoint",
        json="bool(print_json)", live=stream["live"],
    )  # fmt: skip
    canvas.stream("source", "finder")
    canvas.messages("finder", "denoise", "inference", pool, "publisher")
    canvas.add("detections", "rffid_event_view", (1280, 336), gui_hint="3,0,1,2")
    canvas.messages(pool, "detections")


def add_views(canvas):
    canvas.add(
        "waterfall", "qtgui_waterfall_sink_x", (320, 464), type="complex", name='""', fc="freq",
        bw="samp_rate or 1", int_min=-100, int_max=-20, update_time=0.05, gui_hint="1,0,1,2",
    )  # fmt: skip
    canvas.stream("source", "waterfall")
    canvas.add("latest", "rffid_burst_sampler", (576, 416))
    # The shipped models ask for no denoising, so the view has a denoiser of its own.
    canvas.add("preview", "rffid_wavelet_denoise", (800, 500), settings="manual", level=2)
    plots = (("before", "Latest burst", (800, 400)), ("after", "After denoising", (1064, 516)))
    for column, (name, title, place) in enumerate(plots):
        canvas.add(
            name, "qtgui_time_sink_x", place, type="msg_complex", name=f'"{title}"', srate=1,
            autoscale=True, legend=False, axislabels=False, gui_hint=f"2,{column},1,1",
        )  # fmt: skip
    canvas.messages("finder", "latest", "before")
    canvas.messages("latest", "preview", "after")


def flowgraph(receiver, source, records=False):
    name = f"{receiver}_{'record_' if records else ''}{source}"
    title = f"{TITLES[receiver]}: {RADIOS[source].title if source in RADIOS else 'replay'}"
    canvas = Canvas(name, title)
    stream = (
        add_radio(canvas, receiver, source) if source in RADIOS else add_recording(canvas, receiver)
    )
    add_chain(canvas, receiver, stream, RADIOS[source].title if source in RADIOS else "")
    add_views(canvas)
    if records:
        canvas.parameter("folder", "Data set folder", "'adsb-bursts'", "str")
        canvas.add("recorder", "rffid_burst_recorder", (576, 304), folder="folder")
        canvas.messages("finder", "recorder")
    return f"{name}.grc", canvas.text()


def main(folder):
    sources = ("usrp", "pluto", "zedboard", "file")
    everything = [flowgraph(receiver, source) for receiver in TITLES for source in sources]
    for name, text in [*everything, flowgraph("adsb", "pluto", records=True)]:
        (folder / name).write_text(text)


if __name__ == "__main__":
    main(Path(sys.argv[1]) if sys.argv[1:] else Path(__file__).parent)

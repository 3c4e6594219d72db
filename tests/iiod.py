"""Enough of iiod, on loopback, to feed samples to the real gr-iio source."""

import socketserver
import threading
import time

import numpy as np

PHY_INPUT = (
    "gain_control_mode hardwaregain rf_port_select quadrature_tracking_en rf_dc_offset_tracking_en "
    "bb_dc_offset_tracking_en sampling_frequency sampling_frequency_available rf_bandwidth filter_fir_en"
)
_PER_CHANNEL = ("gain_control_mode", "hardwaregain", "rf_port_select")


def _phy_input(index):
    attributes = "".join(
        f'<attribute name="{name}" filename="in_voltage{index if name in _PER_CHANNEL else ""}_{name}"/>'
        for name in PHY_INPUT.split()
    )
    return f'<channel id="voltage{index}" type="input">{attributes}</channel>'


def context(receivers):
    """A Pluto has one receiver and an FMCOMMS2 two, and their devices are numbered apart."""
    scans = "".join(
        f'<channel id="voltage{index}" type="input">'
        f'<scan-element index="{index}" format="le:S12/16&gt;&gt;0"/>'
        '<attribute name="sampling_frequency" filename="in_voltage_sampling_frequency"/></channel>'
        for index in range(2 * receivers)
    )
    return f"""<?xml version="1.0" encoding="utf-8"?><!DOCTYPE context [
    <!ELEMENT context (device)*><!ATTLIST context name CDATA #REQUIRED>
    <!ELEMENT device (channel | attribute | debug-attribute)*>
    <!ATTLIST device id CDATA #REQUIRED name CDATA #IMPLIED>
    <!ELEMENT channel (scan-element?, attribute*)>
    <!ATTLIST channel id CDATA #REQUIRED type (input|output) #REQUIRED name CDATA #IMPLIED>
    <!ELEMENT scan-element EMPTY><!ATTLIST scan-element index CDATA #REQUIRED format CDATA #REQUIRED>
    <!ELEMENT attribute EMPTY><!ATTLIST attribute name CDATA #REQUIRED filename CDATA #IMPLIED>
    <!ELEMENT debug-attribute EMPTY><!ATTLIST debug-attribute name CDATA #REQUIRED>]>
    <context name="network"><device id="iio:device{receivers}" name="ad9361-phy">
    {"".join(_phy_input(index) for index in range(receivers))}
    <channel id="voltage0" type="output">
      <attribute name="sampling_frequency" filename="out_voltage_sampling_frequency"/></channel>
    <channel id="altvoltage0" name="RX_LO" type="output">
      <attribute name="frequency" filename="out_altvoltage0_RX_LO_frequency"/></channel>
    <channel id="out" type="input">
      <attribute name="voltage_filter_fir_en" filename="in_out_voltage_filter_fir_en"/></channel>
    <attribute name="filter_fir_config"/><attribute name="tx_path_rates"/>
    </device><device id="iio:device{receivers + 3}" name="cf-ad9361-lpc">{scans}
    <debug-attribute name="direct_reg_access"/></device></context>""".encode()


class Iiod(socketserver.ThreadingTCPServer):
    """Streams `samples` round and round, no faster than `per_second`.

    At `fault_at` samples it commits `fault`: "overflow", "stall" or "disconnect".
    `samples` may instead be a function of the tuned frequency.
    """

    daemon_threads = True

    def __init__(self, samples, per_second, receivers=1, fault=None, fault_at=0):
        super().__init__(("127.0.0.1", 0), _Connection)
        self.uri = f"ip:127.0.0.1:{self.server_address[1]}"
        self.xml = context(receivers)
        self.attributes = {
            "tx_path_rates": "BBPLL:983040000 DAC:122880000 T2:122880000 T1:61440000 TF:30720000 TXSAMP:30720000"
        }
        self.tunings, self.masks = [], []
        self.closing = threading.Event()
        self._samples, self._per_second = samples, per_second
        self._fault, self._fault_at = fault, fault_at
        self._sent, self._started = 0, None

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=[0.05], daemon=True).start()
        return self

    def __exit__(self, *error):
        self.closing.set()
        self.shutdown()
        self.server_close()

    def next_buffer(self, count):
        self._started = self._started or time.monotonic()
        if self._fault and self._sent >= self._fault_at:
            if self._fault == "overflow":
                self._sent, self._fault = self._sent + round(0.3 * self._per_second), None
            elif self._fault == "disconnect" or self.closing.wait():
                raise ConnectionError
        first, self._sent = self._sent, self._sent + count
        time.sleep(max(self._started + self._sent / self._per_second - time.monotonic(), 0))
        samples = self._samples(self.tunings[-1]) if callable(self._samples) else self._samples
        parts = samples.take(np.arange(first, self._sent) % len(samples)).view(np.float32)
        return np.rint(parts * 2048).astype("<i2").tobytes()


class _Connection(socketserver.StreamRequestHandler):
    disable_nagle_algorithm = True

    def handle(self):
        try:
            for line in self.rfile:
                if (words := line.decode().split())[:1] == ["EXIT"]:
                    return
                if words:
                    self.wfile.write(self._answer(*words))
        except ConnectionError:
            pass

    def _answer(self, command, *words):
        server = self.server
        if command == "PRINT":
            return b"%d\n%s\n" % (len(server.xml), server.xml)
        if command == "VERSION":
            return b"0.24.0000000\n"
        if command == "READ":
            value = server.attributes.get(words[-1], "0").encode() + b"\0"
            return b"%d\n%s\n" % (len(value), value)
        if command == "WRITE":
            name, value = words[-2], self.rfile.read(int(words[-1])).rstrip(b"\0").decode()
            if name != "direct_reg_access":
                server.attributes[name] = value
            if name == "frequency":
                server.tunings.append(float(value))
            return b"%d\n" % int(words[-1])
        if command == "OPEN":
            server.masks.append(words[2])
        if command == "READBUF":
            data = server.next_buffer(int(words[1]) // 4)
            return b"%d\n%s\n%s" % (len(data), server.masks[-1].encode(), data)
        return b"-22\n" if command == "ZPRINT" else b"0\n"

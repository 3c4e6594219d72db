import pytest

from rffid.timeline import SETTLING_S, Timeline

NOW, RATE = 1.8e9, 1e6


class Radio:
    """Delivers 10 ms at a time, to a timeline whose clock it controls."""

    def __init__(self, **options):
        self.now = NOW
        self.timeline = Timeline(RATE, 2437e6, live=True, clock=lambda: self.now, **options)

    def deliver(self, seconds=0.01, takes=1.0, **tags):
        """The stretches that begin."""
        stretches = []
        for _ in range(round(seconds / 0.01)):
            self.now += 0.01 * takes
            parts = self.timeline.advance(10_000, {self.timeline.samples: tags} if tags else {})
            stretches += [stretch for stretch, _ in parts if stretch]
        return stretches

    def error(self):
        return self.timeline.stretch.time_at(self.timeline.samples) - self.now


@pytest.mark.parametrize("ppm", [-100, 100])
def test_a_drifting_crystal_is_followed_and_is_no_overflow(ppm):
    radio = Radio()
    assert len(radio.deliver(600, takes=1 + ppm * 1e-6)) == 1
    assert radio.timeline.overflows == 0
    assert abs(radio.error()) < 1e-3


def test_a_backlog_that_clears_is_no_overflow():
    radio = Radio()
    radio.deliver(2)
    radio.now += 0.1
    assert radio.deliver(0.2, takes=0.5) + radio.deliver(3) == []


def test_lost_samples_are_noticed_without_tags():
    radio = Radio()
    radio.deliver(1.5)
    radio.now += 0.033
    assert len(radio.deliver(3)) == radio.timeline.overflows == 1
    assert abs(radio.error()) < 1e-3


@pytest.mark.parametrize("epoch", [0, int(NOW)])
def test_uhd_tags_give_the_exact_gap_whatever_the_device_clock_started_from(epoch):
    radio, tuning = Radio(), {"rx_rate": RATE, "rx_freq": 2437e6}
    (first,) = radio.deliver(rx_time=(epoch, 0.0), **tuning)
    assert radio.deliver(rx_time=(epoch, 0.01), **tuning) == []
    (later,) = radio.deliver(rx_time=(epoch, 0.5), **tuning)
    assert first.time == pytest.approx(NOW, abs=1e-3)
    assert later.time - first.time == pytest.approx(0.5, abs=1e-6)
    assert radio.timeline.overflows == 1


def test_soapy_repeats_its_tags_after_an_overflow_but_a_retune_is_none():
    radio = Radio()
    radio.deliver(rx_rate=RATE, rx_freq=2437e6)
    radio.deliver(rx_rate=RATE, rx_freq=2437e6)
    (retuned,) = radio.deliver(rx_rate=RATE, rx_freq=2440e6)
    assert radio.timeline.overflows == 1
    assert (retuned.freq, retuned.usable_from) == (2440e6, 20_000 + SETTLING_S * RATE)


def test_nothing_is_usable_during_a_retune_that_has_no_tag():
    radio = Radio()
    radio.deliver()
    radio.timeline.retuning(2450e6, done=False)
    assert [each.usable_from for each in radio.deliver(0.05)] == [float("inf")]
    radio.timeline.retuning(2450e6, done=True)
    (settled,) = radio.deliver(0.05)
    assert settled.freq == 2450e6
    assert settled.usable_from == pytest.approx(60_000 + SETTLING_S * RATE, abs=2)

"""GNU Radio's own receivers, as commands to time: peers.py NAME FILE.cf32 RATE."""

import sys

from gnuradio import blocks, fft, gr


def air_modes(flowgraph, source, rate):
    """gr-air-modes' demodulator, with modes_rx's default settings."""
    import air_modes

    queue = gr.msg_queue()
    receiver = air_modes.rx_path(rate, 7.0, queue, use_pmf=True)
    flowgraph.connect(source, receiver)
    flowgraph.run()
    for _ in range(queue.count()):
        print(queue.delete_head().to_string().decode())


def fft_chain(flowgraph, source, rate):
    """The least that any spectrum search in GNU Radio does."""
    frames = blocks.stream_to_vector(gr.sizeof_gr_complex, 256)
    transform = fft.fft_vcc(256, True, fft.window.blackmanharris(256), True)
    power, sink = blocks.complex_to_mag_squared(256), blocks.null_sink(4 * 256)
    flowgraph.connect(source, frames, transform, power, sink)
    flowgraph.run()


if __name__ == "__main__":
    name, path, rate = sys.argv[1:]
    peer = {"air-modes": air_modes, "fft-chain": fft_chain}[name]
    peer(gr.top_block(), blocks.file_source(gr.sizeof_gr_complex, path), float(rate))

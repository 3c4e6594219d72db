"""GNU Radio blocks that say who is really transmitting. See docs/blocks.md."""

from rffid.gallery import open_gallery
from rffid.iq.opening import open_recording
from rffid.model import Model

from ._collector import DominantCollector
from ._receiver import Receiver
from ._stream_sink import StreamSink
from .adsb_finder import adsb_finder
from .adsb_receiver import adsb_receiver
from .adsb_verifier import adsb_verifier
from .burst_capture import burst_capture
from .burst_recorder import burst_recorder
from .burst_sampler import burst_sampler
from .drone_receiver import drone_receiver
from .drone_tracker import drone_tracker
from .event_publisher import event_publisher
from .onnx_inference import onnx_inference
from .recording_source import recording_source
from .sigmf_sink import sigmf_sink
from .wavelet_denoise import wavelet_denoise

__all__ = [
    "DominantCollector",
    "Model",
    "Receiver",
    "StreamSink",
    "adsb_finder",
    "adsb_receiver",
    "adsb_verifier",
    "burst_capture",
    "burst_recorder",
    "burst_sampler",
    "drone_receiver",
    "drone_tracker",
    "event_publisher",
    "onnx_inference",
    "open_gallery",
    "open_recording",
    "recording_source",
    "sigmf_sink",
    "wavelet_denoise",
]

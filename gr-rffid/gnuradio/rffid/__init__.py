"""GNU Radio blocks that say who is really transmitting. See docs/blocks.md."""

from ._receiver import Receiver
from .adsb_finder import adsb_finder
from .adsb_receiver import adsb_receiver
from .adsb_verifier import adsb_verifier
from .burst_capture import burst_capture
from .drone_receiver import drone_receiver
from .drone_tracker import drone_tracker
from .event_publisher import event_publisher
from .onnx_inference import onnx_inference
from .recording_source import recording_source
from .wavelet_denoise import wavelet_denoise

__all__ = [
    "Receiver",
    "adsb_finder",
    "adsb_receiver",
    "adsb_verifier",
    "burst_capture", "drone_receiver", "drone_tracker", "event_publisher",
    "onnx_inference",
    "recording_source",
    "wavelet_denoise",
]

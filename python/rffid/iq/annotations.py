"""Between a burst's fields and a SigMF annotation."""

from typing import Any

from rffid.burst import Fields

# What a front end needs besides the samples. A model's own findings aren't data.
_KEPT = (
    "sample", "snr_db", "onset", "cfo_hz", "coherence", "clipped", "repaired_bits", "stream_rate",
    "duration_s", "offset_hz", "bandwidth_hz", "level_db", "at_edge", "denoised",
)  # fmt: skip


def annotation_of(fields: Fields) -> dict[str, Any]:
    about = {f"rffid:{name}": fields[name] for name in _KEPT if name in fields}
    return about | ({"rffid:hex": fields["message"].hex().upper()} if "message" in fields else {})


def fields_of(annotation: dict[str, Any], rate: float) -> Fields:
    fields = {name: annotation[f"rffid:{name}"] for name in _KEPT if f"rffid:{name}" in annotation}
    if "rffid:hex" in annotation:
        fields["message"] = bytes.fromhex(annotation["rffid:hex"])
    return fields | {"rate": rate}

"""Writing XDF as LabRecorder does: streams interleaved, with offsets and boundaries."""

import struct
from dataclasses import dataclass
from xml.sax.saxutils import escape

import numpy as np
import pyxdf

BOUNDARY = bytes.fromhex("43A546DCCBF5410FB30ED5467383CBE4")


@dataclass
class Recorded:
    name: str
    type: str
    rate_hz: float
    times: np.ndarray
    values: object
    columns: tuple = ()
    """Pairs of label and unit."""
    stamps: np.ndarray | None = None
    """What the sender stamped, if not the true times."""


def load(path, **options):
    """Give a file's streams by name, as pyxdf reads them."""
    return {stream["info"]["name"][0]: stream for stream in pyxdf.load_xdf(path, **options)[0]}


def chunk(tag, content):
    return struct.pack("<BIH", 4, len(content) + 2, tag) + content


def header(stream):
    is_text = isinstance(stream.values, list)
    count = 1 if is_text else stream.values.reshape(len(stream.times), -1).shape[1]
    columns = "".join(
        f"<channel><label>{escape(label)}</label><unit>{escape(unit)}</unit></channel>"
        for label, unit in stream.columns
    )
    return (
        f"<info><name>{escape(stream.name)}</name><type>{stream.type}</type>"
        f"<channel_count>{count}</channel_count><nominal_srate>{stream.rate_hz}</nominal_srate>"
        f"<channel_format>{'string' if is_text else 'float32'}</channel_format>"
        f"<desc><channels>{columns}</channels></desc></info>"
    ).encode()


def samples(stamps, values):
    if isinstance(values, list):
        texts = [text.encode() for text in values]
        body = b"".join(
            struct.pack("<BdBI", 8, t, 4, len(x)) + x for t, x in zip(stamps, texts, strict=True)
        )
    else:
        values = values.reshape(len(stamps), -1)
        rows = np.zeros(len(stamps), [("flag", "u1"), ("t", "<f8"), ("v", "<f4", values.shape[1:])])
        rows["flag"], rows["t"], rows["v"] = 8, stamps, values
        body = rows.tobytes()
    return struct.pack("<BI", 4, len(stamps)) + body


def write_xdf(path, *streams, every_s=0.5):
    rounds = [(np.asarray(stream.times) // every_s).astype(int) for stream in streams]
    with path.open("wb") as file:
        file.write(b"XDF:" + chunk(1, b"<info><version>1.0</version></info>"))
        for number, stream in enumerate(streams, 1):
            file.write(chunk(2, struct.pack("<I", number) + header(stream)))
        for turn in np.unique(np.concatenate(rounds)):
            for number, (stream, own) in enumerate(zip(streams, rounds, strict=True), 1):
                part = slice(*np.searchsorted(own, [turn, turn + 1]))
                stamps = (stream.times if stream.stamps is None else stream.stamps)[part]
                if len(stamps):
                    file.write(
                        chunk(3, struct.pack("<I", number) + samples(stamps, stream.values[part]))
                    )
                if turn % 10 == 0:
                    file.write(chunk(4, struct.pack("<Idd", number, (turn + 1) * every_s, 0)))
            if turn % 20 == 0:
                file.write(chunk(5, BOUNDARY))
    return path

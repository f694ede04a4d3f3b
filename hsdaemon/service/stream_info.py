"""Describing a stream to LSL."""

import pylsl

from hsdrivers.stream import Stream


def stream_info(stream: Stream) -> pylsl.StreamInfo:
    """Give what an outlet needs, with the columns as XDF's conventions lay them out."""
    info = pylsl.StreamInfo(
        stream.name,
        stream.type,
        len(stream.columns),
        stream.rate_hz,
        stream.format,
        stream.source_id,
    )
    described = info.desc().append_child("channels")
    for column in stream.columns:
        entry = described.append_child("channel")
        for tag, text in vars(column).items():
            entry.append_child_value(tag, text)
    return info

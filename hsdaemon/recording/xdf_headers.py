"""The headers of our own XDF files: ordinary ones, with an ``<hsdaemon>`` element of JSON."""

import json
import re
from datetime import datetime
from typing import Any
from xml.etree.ElementTree import Element, ParseError, SubElement, fromstring, tostring
from zlib import crc32

from hsdaemon.errors import RecordingError
from hsdrivers.stream import Stream

FORMAT = 1
_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


def file_header(manifest: dict[str, Any]) -> bytes:
    """Describe a file that begins now."""
    began = datetime.now().astimezone().strftime("%Y-%m-%dT%H:%M:%S%z")
    info = _fill(Element("info"), version="1.0", datetime=began)
    _put_own(info, {"format": FORMAT, **manifest})
    return b'<?xml version="1.0"?>' + tostring(info)


def read_manifest(header: bytes) -> dict[str, Any] | None:
    """Give what a file's header says of the daemon; None if another program wrote it.

    Raises:
        RecordingError: Its format is newer than this version.
    """
    try:
        manifest = _get_own(fromstring(header))
    except ParseError, ValueError, LookupError:
        return None
    if (version := manifest.get("format", FORMAT)) != FORMAT:
        raise RecordingError(f"it is in recording format {version}; install a newer hsdaemon")
    return manifest or None


def stream_header(stream: Stream, role: dict[str, Any]) -> str:
    """Keep the sender's description, and add the stream's role in the recording."""
    info = fromstring(stream.header) if stream.header else _describe(stream)
    description = _child(info, "desc")
    # Without this, readers fit one line through the stamps and smear every hole.
    _child(_child(description, "synchronization"), "can_drop_samples").text = "true"
    _put_own(description, role)
    return tostring(info, encoding="unicode")


def role_of(stream: Stream) -> dict[str, Any]:
    """Give the role that ``stream_header`` added; nothing if it is damaged."""
    return _get_own(_child(fromstring(stream.header), "desc"))


def _put_own(parent: Element, content: dict[str, Any]) -> None:
    own = _child(parent, "hsdaemon")
    own.text = json.dumps(content)
    own.set("crc32", f"{crc32(own.text.encode()):08x}")


def _get_own(parent: Element) -> dict[str, Any]:
    """Believe only what is as it was written, since a replay is built from it."""
    own = _child(parent, "hsdaemon")
    is_intact = own.text and own.get("crc32") == f"{crc32(own.text.encode()):08x}"
    return dict(json.loads(own.text or "")) if is_intact else {}


def _describe(stream: Stream) -> Element:
    info = _fill(
        Element("info"),
        name=stream.name,
        type=stream.type,
        channel_count=len(stream.columns),
        nominal_srate=stream.rate_hz,
        channel_format=stream.format,
        source_id=stream.source_id,
        hostname=stream.host,
    )
    columns = SubElement(SubElement(info, "desc"), "channels")
    for column in stream.columns:
        _fill(SubElement(columns, "channel"), **vars(column))
    return info


def _fill(parent: Element, **texts: object) -> Element:
    for tag, text in texts.items():
        SubElement(parent, tag).text = _NOT_XML.sub("\ufffd", str(text))
    return parent


def _child(parent: Element, tag: str) -> Element:
    found = parent.find(tag)
    return SubElement(parent, tag) if found is None else found

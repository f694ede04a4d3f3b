"""The daemon's messages as JSON on a WebSocket."""

import asyncio
import json
from collections.abc import AsyncGenerator, Callable, Iterable
from contextlib import aclosing, suppress
from typing import Any

import zmq
import zmq.asyncio
from starlette.status import WS_1008_POLICY_VIOLATION
from starlette.websockets import WebSocket, WebSocketDisconnect

from hsdaemon.client.sockets import subscribe, unpack

KINDS = ("emotion", "event", "group", "status", "features", "trace")
USUAL_TOPICS = ("emotion/", "event/", "group/")
MOST_TOPICS, LONGEST_TOPIC = 64, 100
BATCH = 100
PATIENCE_S = 5.0
"""A client whose buffers stay full this long is let go."""

Message = dict[str, Any]
_encode = json.JSONEncoder(separators=(",", ":"), check_circular=False).encode


async def listen(address: str, topics: Iterable[str]) -> AsyncGenerator[list[Message]]:
    """Give the messages that have come, each with its ``topic``, as soon as there are any."""
    with subscribe(address, *topics) as socket, zmq.asyncio.Socket.from_socket(socket) as waiting:
        while True:
            batch = [await waiting.recv_multipart()]
            with suppress(zmq.Again):  # The plain socket is several times cheaper.
                while len(batch) < BATCH:
                    batch.append(socket.recv_multipart(zmq.NOBLOCK))
            yield [{"topic": frames[0].decode(), **unpack(frames)} for frames in batch]
            if len(batch) == BATCH:
                await asyncio.sleep(0)  # In a flood nothing above waits, and others need a turn.


async def feed(
    address: str, websocket: WebSocket, *, preface: Callable[[], list[Message]] = list
) -> None:
    """Send the topics that the query names, after the ``preface``, until the client leaves."""
    await websocket.accept()
    topics = websocket.query_params.getlist("topic") or USUAL_TOPICS
    if len(topics) > MOST_TOPICS or not all(map(_is_topic, topics)):
        reason = f"name up to {MOST_TOPICS} topics, each beginning with one of {', '.join(KINDS)}"
        return await websocket.close(WS_1008_POLICY_VIOLATION, reason)
    with suppress(WebSocketDisconnect, TimeoutError):
        await _send(websocket, preface())
        jobs = [
            asyncio.create_task(job) for job in (_pump(address, topics, websocket), _end(websocket))
        ]
        try:
            await next(asyncio.as_completed(jobs))
        finally:
            for job in jobs:
                job.cancel()
            await asyncio.gather(*jobs, return_exceptions=True)


def _is_topic(topic: str) -> bool:
    return topic.partition("/")[0] in KINDS and len(topic.encode()) <= LONGEST_TOPIC


async def _pump(address: str, topics: Iterable[str], websocket: WebSocket) -> None:
    async with aclosing(listen(address, topics)) as batches:
        async for batch in batches:
            await _send(websocket, batch)


async def _send(websocket: WebSocket, messages: list[Message]) -> None:
    async with asyncio.timeout(PATIENCE_S):
        for message in messages:
            await websocket.send_text(_encode(message))


async def _end(websocket: WebSocket) -> None:
    while (await websocket.receive())["type"] != "websocket.disconnect":
        pass

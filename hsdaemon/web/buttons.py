"""What the dashboard's buttons ask of the daemon."""

from collections.abc import Callable
from dataclasses import asdict
from inspect import signature
from typing import Any

from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import JSONResponse

from hsdaemon.client import CommandError, Control, Reply, SocketError

COMMANDS: dict[str, Callable[..., Reply]] = {
    "record_start": Control.start_recording,
    "record_stop": Control.stop_recording,
    "mark": Control.mark,
    "participant": Control.seat,
    "calibrate": Control.calibrate,
    "label": Control.label,
    "forget": Control.forget,
}


async def press(address: str, request: Request) -> JSONResponse:
    """Pass on the command that the path names. The daemon checks the values."""
    if not (command := COMMANDS.get(request.path_params["name"])):
        return _refuse(f"the commands are {', '.join(COMMANDS)}", 404)
    try:
        arguments = await request.json()
        signature(command).bind(None, **arguments)
    except (ValueError, TypeError, RecursionError) as error:
        return _refuse(f"send the command's keys as a JSON object: {error}", 400)
    try:
        reply = await run_in_threadpool(_ask, address, command, arguments)
    except OverflowError, ValueError:
        return _refuse("a number is too large, or a value too deeply nested", 400)
    except CommandError as error:
        return _refuse(str(error), 409)
    except SocketError as error:
        return _refuse(str(error), 503)
    return JSONResponse({"ok": True, **asdict(reply)})


def _ask(address: str, command: Callable[..., Reply], arguments: dict[str, Any]) -> Reply:
    with Control(address) as control:
        return command(control, **arguments)


def _refuse(reason: str, code: int) -> JSONResponse:
    return JSONResponse({"ok": False, "error": reason.encode(errors="replace").decode()}, code)

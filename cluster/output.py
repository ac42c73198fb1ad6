"""What workers print and log, brought to the driver's own streams and log handlers."""

import contextlib
import json
import logging
import os
import sys
from pathlib import Path
from typing import NamedTuple

CHANNELS = ("stdout", "stderr", "log")
Written = list[tuple[str, int, bytes]]
"""Channels, each with an offset and the bytes from there on."""


class LoggerState(NamedTuple):
    level: int
    propagates: bool
    is_handled: bool


def logger_states() -> dict[str, LoggerState]:
    return {
        logger.name: LoggerState(logger.level, logger.propagate, bool(logger.handlers))
        for logger in _loggers()
        if logger.level or logger.handlers or not logger.propagate
    }


def _loggers() -> list[logging.Logger]:
    every = [logging.root, *logging.root.manager.loggerDict.values()]
    return [logger for logger in every if isinstance(logger, logging.Logger) and logger.name.split(".")[0] != "ray"]


class Capture:
    """In a worker, sends output to files in `folder`, including that of compiled code and child processes."""

    def __init__(self, folder: str, leaving: contextlib.ExitStack) -> None:
        self._leaving, self._readers, self._writers = leaving, {}, {}
        for channel in CHANNELS:
            path = Path(folder, channel)
            self._writers[channel] = leaving.enter_context(path.open("ab", buffering=0))
            self._readers[channel] = leaving.enter_context(path.open("rb", buffering=0))
        for number, channel in enumerate(CHANNELS[:2], start=1):
            leaving.callback(os.close, before := os.dup(number))
            leaving.callback(os.dup2, before, number)
            os.dup2(self._writers[channel].fileno(), number)
            text = open(number, "w", 1, "utf-8", "backslashreplace", newline="", closefd=False)  # noqa: SIM115
            leaving.callback(setattr, sys, channel, getattr(sys, channel))
            setattr(sys, channel, text)

    def follow(self, states: dict[str, LoggerState]) -> None:
        """Set loggers as the driver's are, with each of its handlers reached through the log file."""
        self._leaving.callback(_set_loggers, {it.name: (it.level, it.propagate, it.handlers[:]) for it in _loggers()})
        for name, state in states.items():
            logger = logging.getLogger(name)
            logger.setLevel(state.level)
            logger.propagate, logger.handlers = state.propagates, []
            if state.is_handled:
                logger.addHandler(_Forwarder(name, self._writers["log"].fileno()))

    def take(self) -> Written:
        sys.stdout.flush()
        sys.stderr.flush()
        return [(name, file.tell() - len(new), new) for name, file in self._readers.items() if (new := file.read())]


def _set_loggers(settings: dict[str, tuple[int, bool, list[logging.Handler]]]) -> None:
    for logger in _loggers():
        level, logger.propagate, logger.handlers = settings.get(logger.name, (logging.NOTSET, True, []))
        logger.setLevel(level)


class _Forwarder(logging.Handler):
    def __init__(self, owner: str, descriptor: int) -> None:
        super().__init__()
        self.owner, self.descriptor = owner, descriptor

    def emit(self, record: logging.LogRecord) -> None:
        try:
            self.format(record)  # This fills in its message and the text of its exception.
            fields = vars(record) | {"msg": record.message, "args": None, "exc_info": None}
            os.write(self.descriptor, json.dumps([self.owner, fields], default=str).encode() + b"\n")
        except Exception:
            self.handleError(record)


class Relay:
    """In the driver, shows each byte of one worker's output once. `folder` has its files, if on this machine."""

    def __init__(self, folder: str | None) -> None:
        self.folder, self._shown = folder, dict.fromkeys(CHANNELS, 0)

    def show(self, written: Written) -> None:
        for channel, offset, data in written:
            new = data[self._shown[channel] - offset :]
            self._shown[channel] += len(new)
            if channel == "log":
                for line in new.splitlines():
                    _handle(*json.loads(line))
            elif new and (stream := getattr(sys, channel)):
                encoding = getattr(stream, "encoding", None) or "utf-8"  # A pipe on Windows lacks most characters.
                stream.write(new.decode(errors="replace").encode(encoding, "backslashreplace").decode(encoding))
                stream.flush()

    def catch_up(self) -> None:
        """Show the whole lines of a call that is still running, or that will never return."""
        for channel in CHANNELS if self.folder else ():
            with contextlib.suppress(FileNotFoundError), Path(str(self.folder), channel).open("rb") as file:
                offset = file.seek(self._shown[channel])
                data = file.read()
                self.show([(channel, offset, data[: data.rfind(b"\n") + 1])])


def _handle(owner: str, fields: dict[str, object]) -> None:
    record = logging.makeLogRecord(fields)
    for handler in logging.getLogger(owner).handlers:
        if record.levelno >= handler.level and logging.getLogger(record.name).isEnabledFor(record.levelno):
            handler.handle(record)

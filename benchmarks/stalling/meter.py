"""Measures how long the event loop, the GIL and the write lock are held at once."""

import asyncio
import os
import selectors
import signal
import sys
import threading
import time
import traceback
from collections.abc import Callable, Coroutine
from pathlib import Path
from types import FrameType
from typing import Any, NamedTuple

ROOT = Path(__file__).resolve().parents[2]
PACKAGES = tuple(str(ROOT / name) for name in ("agents", "chatsite", "conversations", "orders"))
HOPELESS_SECONDS = 5


class Stall(NamedTuple):
    ms: float = 0
    place: str = ""

    def __str__(self) -> str:
        return f"{self.ms:.1f} ms" + (f", at {self.place}" if self.place else "")


class Meter(selectors.DefaultSelector):
    """The loop's selector. Between two of its calls the loop serves no socket, so that counts as one step."""

    def __init__(self) -> None:
        super().__init__()
        self.loop = asyncio.SelectorEventLoop(self)
        self._stalls: dict[str, Stall] = {}
        self._step_began: float | None = None
        self._place, self._subject = "", None
        signal.signal(signal.SIGPROF, self._sample)

    def measure(self, work: Coroutine[Any, Any, None], subject: object) -> dict[str, Stall]:
        self._stalls = dict.fromkeys(("event loop", "GIL", "write lock"), Stall())
        self._subject, finished = subject, threading.Event()
        prober = threading.Thread(target=self._probe, args=(finished,), daemon=True)
        prober.start()
        self._step_began = None
        signal.setitimer(signal.ITIMER_PROF, 0.005, 0.005)
        try:
            self.loop.run_until_complete(work)
        finally:
            signal.setitimer(signal.ITIMER_PROF, 0)
            finished.set()
            prober.join()
        return dict(self._stalls)

    def select(self, timeout: float | None = None) -> Any:
        if self._step_began is not None:
            self._note("event loop", time.thread_time() - self._step_began, self._place)
        self._step_began, self._place = None, ""
        ready = super().select(timeout)
        self._step_began = time.thread_time()
        return ready

    def timing_transactions(self, write: Callable[..., Any]) -> Callable[..., Any]:
        def timed_write(work: Callable[..., Any], /, *arguments: Any, **options: Any) -> Any:
            def timed() -> Any:
                began = time.thread_time()
                try:
                    return work(*arguments, **options)
                finally:
                    self._note("write lock", time.thread_time() - began, getattr(work, "__qualname__", ""))

            return write(timed)

        return timed_write

    def _probe(self, finished: threading.Event) -> None:
        """Asks for the GIL every millisecond. What other threads compute in between, they keep from the loop.

        The loop's own time is left out: its steps are measured apart, and between them it can serve a socket.
        """
        loop_clock = time.pthread_getcpuclockid(threading.main_thread().ident)

        def other_threads_time() -> float:
            return time.process_time() - time.clock_gettime(loop_clock)

        last = other_threads_time()
        while not finished.wait(0.001):
            if (held := other_threads_time() - last) * 1000 > self._stalls["GIL"].ms:
                self._note("GIL", held, "; ".join(filter(None, map(_place_of, sys._current_frames().values()))))
            last = other_threads_time()

    def _sample(self, number: int, frame: FrameType | None) -> None:
        seconds = 0 if self._step_began is None else time.thread_time() - self._step_began
        if seconds > 0.008 and not self._place:
            self._place = _place_of(frame)
        if seconds > HOPELESS_SECONDS:
            print(f"The event loop is still held after {seconds:.0f} s, at {_place_of(frame)}\n  {self._subject}")
            sys.stdout.flush()
            os._exit(1)  # An exception would be caught as the turn's own.

    def _note(self, kind: str, seconds: float, place: str) -> None:
        if seconds * 1000 > self._stalls.get(kind, Stall()).ms:
            self._stalls[kind] = Stall(seconds * 1000, place)


def _place_of(frame: FrameType | None) -> str:
    own = [(each, line) for each, line in traceback.walk_stack(frame) if each.f_code.co_filename.startswith(PACKAGES)]
    return " < ".join(f"{Path(each.f_code.co_filename).name}:{line}" for each, line in own[:3])

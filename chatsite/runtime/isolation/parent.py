"""The parent's side: starting a child, calling it, and saying why it ended."""

import os
import pickle
import signal
import subprocess
import sys
import threading
from collections.abc import Callable, Generator, Iterator
from contextlib import contextmanager, suppress
from typing import IO, Any, NamedTuple, Self, TypeVar, cast

from chatsite.runtime import database
from chatsite.runtime.isolation import child

T = TypeVar("T")

CLOCK_PER_PROCESSOR_SECOND = 15
"""A child that hangs uses no processor time, so it is also stopped by the clock, with room for a busy machine."""
SECONDS_IN_QUEUE = 60

# Each thread of a numerical library reserves memory, which would count against the cap.
_ENVIRONMENT = {"OPENBLAS_NUM_THREADS": "1", "OMP_NUM_THREADS": "1", "MALLOC_ARENA_MAX": "1", "RUST_BACKTRACE": "0"}


class Refused(Exception):
    """The work was not done. The text is a sentence about "it", for the person who brought the file."""


class Limits(NamedTuple):
    megabytes: int
    seconds: int
    """Processor time, not clock time, so that a busy machine refuses no more than an idle one."""


class Child:
    """A child process that runs functions under limits, for one thread at a time.

    It starts with the first call, and again after a call that ended it.
    """

    def __init__(self) -> None:
        self._process: subprocess.Popen[bytes] | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self._stop()

    def call(self, limits: Limits, function: Callable[..., T], *arguments: Any) -> T:
        """Run the function in the child and return its result. Raises what the function raises, or `Refused`."""
        (result,) = self._ask(limits, function, arguments)
        return cast(T, result)

    def stream(self, limits: Limits, generator: Callable[..., Iterator[T]], *arguments: Any) -> Generator[T]:
        return self._ask(limits, generator, arguments)

    def _ask(self, limits: Limits, function: Callable[..., Any], arguments: tuple[Any, ...]) -> Generator[Any]:
        with database.waiting():
            process = self._process = self._process or _start()
            calls, answers = cast(IO[bytes], process.stdin), cast(IO[bytes], process.stdout)
            clock = threading.Timer(limits.seconds * CLOCK_PER_PROCESSOR_SECOND, process.kill)
            clock.daemon = True
            clock.start()
            try:
                pickle.dump((function, arguments, *limits), calls, pickle.HIGHEST_PROTOCOL)
                calls.flush()
                while (answer := pickle.load(answers))[0] == "value":  # noqa: S301
                    yield answer[1]
            except (BrokenPipeError, EOFError, pickle.UnpicklingError):
                status = process.wait()
                self._stop()
                raise Refused(_why_it_ended(status, limits, is_overdue=clock.finished.is_set())) from None
            except BaseException:
                self._stop()
                raise
            finally:
                clock.cancel()
        if answer[0] == "error":
            raise answer[1]

    def _stop(self) -> None:
        process, self._process = self._process, None
        if process:
            with suppress(BrokenPipeError), process:
                process.kill()


def _start() -> subprocess.Popen[bytes]:
    command = [sys.executable, "-P", "-m", child.__name__]
    environment = {**os.environ, **_ENVIRONMENT, "PYTHONPATH": os.pathsep.join(sys.path)}
    try:
        # What a parser prints may quote the file, so it is kept out of the log.
        return subprocess.Popen(  # noqa: S603
            command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, env=environment
        )
    except OSError as error:
        raise Refused(f"No process could be started to read it: {error.strerror}.") from None


def _why_it_ended(status: int, limits: Limits, *, is_overdue: bool) -> str:
    if is_overdue or sys.platform != "win32" and status == -signal.SIGPROF:
        return f"Reading it takes longer than the limit of {limits.seconds:,} s for a file of its size."
    if status in (child.OUT_OF_MEMORY, -signal.SIGABRT):  # Native code aborts when it is denied memory.
        return f"Reading it needs more memory than the limit of {limits.megabytes:,} MB for a file of its size."
    return f"The process that was reading it ended unexpectedly, with status {status}. It may be damaged."


class Lane:
    """Bounds the children of one kind in this process. A tenant has one at a time, so it cannot shut others out."""

    def __init__(self, at_once: int) -> None:
        self._at_once = at_once
        self._tenants: set[int] = set()
        self._changed = threading.Condition()

    @contextmanager
    def turn(self, tenant_id: int) -> Iterator[None]:
        """Wait for room to run a child for this tenant. Raises `Refused` if none comes in time."""
        with database.waiting(), self._changed:
            if not self._changed.wait_for(lambda: self._has_room(tenant_id), SECONDS_IN_QUEUE):
                busy = "another of this shop's files" if tenant_id in self._tenants else "other files"
                raise Refused(f"The server is still busy with {busy}. Try again in a few minutes.")
            self._tenants.add(tenant_id)
        try:
            yield
        finally:
            with self._changed:
                self._tenants.remove(tenant_id)
                self._changed.notify_all()

    def _has_room(self, tenant_id: int) -> bool:
        return tenant_id not in self._tenants and len(self._tenants) < self._at_once

"""The child's side. It answers one call after another until its input ends."""

import inspect
import os
import pickle
import signal
import sys
import traceback
from contextlib import suppress
from pathlib import Path
from typing import IO, Any

OUT_OF_MEMORY = 86
"""The exit status of a child that has reached its cap."""


def main() -> None:
    calls, answers = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # What a parser prints must not be read as an answer.
    with suppress(OSError):
        Path("/proc/self/oom_score_adj").write_text("1000")  # If memory runs out, Linux ends this and not the server.
    try:
        while calls.peek(1):
            function, arguments, megabytes, seconds = pickle.load(calls)  # noqa: S301
            _limit(megabytes, seconds)
            _answer(answers, function, arguments)
            _limit(megabytes, seconds)  # What is left of one call's time must not run out as the next arrives.
    except MemoryError:
        os._exit(OUT_OF_MEMORY)


def _limit(megabytes: int, seconds: float) -> None:
    """Have the kernel cap memory and processor time, which also holds in native code.

    Windows can do neither, and macOS caps only time.
    """
    if sys.platform != "win32":
        import resource

        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        with suppress(ValueError, OSError):
            resource.setrlimit(resource.RLIMIT_AS, (megabytes << 20, resource.getrlimit(resource.RLIMIT_AS)[1]))
        signal.setitimer(signal.ITIMER_PROF, seconds)


def _answer(answers: IO[bytes], function: Any, arguments: tuple[Any, ...]) -> None:
    try:
        result = function(*arguments)
        for value in result if inspect.isgenerator(result) else [result]:
            _send(answers, "value", value)
    except Exception as error:
        _leave_if_out_of_memory(error)
        error.add_note("".join(traceback.format_tb(error.__traceback__)))
        _send(answers, "error", error)
    else:
        _send(answers, "end", None)


def _leave_if_out_of_memory(error: BaseException | None) -> None:
    """Exit if a `MemoryError` is anywhere in the chain, since a parser may have wrapped it in an error of its own."""
    while error is not None:
        if isinstance(error, MemoryError):
            os._exit(OUT_OF_MEMORY)
        error = error.__context__


def _send(answers: IO[bytes], kind: str, value: Any) -> None:
    pickle.dump((kind, value), answers, pickle.HIGHEST_PROTOCOL)
    answers.flush()


if __name__ == "__main__":
    main()

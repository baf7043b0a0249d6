"""Starts `manage.py` as a fork of a process that has imported the large libraries, which is most of a start.

The fork is a process of its own, with its own environment, and it loads the settings and all of the product anew.
"""

import multiprocessing
import os
import runpy
import subprocess
import sys

_context = multiprocessing.get_context("forkserver")
_context.set_forkserver_preload([__name__, "tests.support.processes.libraries"])


class Fork:
    """As much of `subprocess.Popen` as the tests use. `stdout` and `stderr` are open files that have a path."""

    def __init__(self, args, *, env, cwd, stdout, stderr):
        self.args = [str(argument) for argument in args]
        self._process = _context.Process(target=_run_script, args=(self.args, env, cwd, stdout.name, stderr.name))
        self._process.start()
        self.pid, self.terminate, self.kill = self._process.pid, self._process.terminate, self._process.kill

    def poll(self):
        return self._process.exitcode

    def wait(self, timeout):
        self._process.join(timeout)
        if self.poll() is None:
            raise subprocess.TimeoutExpired(self.args, timeout)
        return self.poll()


def _run_script(args, env, cwd, stdout_path, stderr_path):
    assert "chatsite" not in sys.modules, "A preloaded library has read the settings."
    for stream, path in ((sys.stdout, stdout_path), (sys.stderr, stderr_path)):
        with open(path, "a") as file:
            os.dup2(file.fileno(), stream.fileno())
        stream.reconfigure(line_buffering=True)
    os.chdir(cwd)
    os.environ.clear()
    os.environ.update(env)
    sys.path[:0] = env["PYTHONPATH"].split(os.pathsep)
    sys.argv = args
    runpy.run_path(args[0], run_name="__main__")

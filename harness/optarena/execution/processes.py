"""Copying and killing processes."""

import contextlib
import os
import signal
import sys
import threading
import warnings
from typing import NoReturn

import psutil

#: On macOS, system libraries crash in a forked process.
FORKS = hasattr(os, "fork") and sys.platform != "darwin"

#: In a copy, the pipe on which it tells its parent that it has finished.
_done: int | None = None
#: Copies that have finished, and have yet to be waited for.
_ending: list[int] = []


def thread_count() -> int:
    """This process's threads, those of compiled libraries included."""
    return int(psutil.Process().num_threads())


def can_fork(harmless_threads: int) -> bool:
    """Whether a copy of this process would work. A fork has neither its threads nor its GPU."""
    torch = sys.modules.get("torch")
    if not FORKS or threading.active_count() > 1 or (torch and torch.cuda.is_initialized()):
        return False
    return thread_count() <= harmless_threads


def fork_and_wait() -> bool:
    """False in the new copy. True here, once that has called `finish` and its group is killed.

    If the copy dies, this process dies in the same way, which tells the run how.
    """
    global _done
    watched, done = os.pipe()
    with warnings.catch_warnings(action="ignore", category=DeprecationWarning):  # of threads
        pid = os.fork()
    if not pid:
        os.setpgid(0, 0)
        os.close(watched)
        _done = done
        return False
    os.close(done)
    # Freeing a copy's memory takes as long as a quick trial, so the next one does not wait for it.
    finished = os.read(watched, 1)
    os.close(watched)
    if not finished:
        code = os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])
        _kill_group(pid)
        _die(code)
    _kill_group(pid)
    while _ending:
        os.waitpid(_ending.pop(), 0)
    _ending.append(pid)
    return True


def finish() -> NoReturn:
    """End this process as planned."""
    if _done is not None:
        with contextlib.suppress(OSError):
            os.write(_done, b".")
    os._exit(0)


def _die(code: int) -> NoReturn:
    if code < 0:
        with contextlib.suppress(OSError):  # SIGKILL has no handler to reset
            signal.signal(-code, signal.SIG_DFL)
        os.kill(os.getpid(), -code)
    os._exit(code)


def forget_the_parent() -> None:
    """A child that held the pipe open would hide its parent's death."""
    global _done
    if _done is not None:
        os.close(_done)
    _done = None
    _ending.clear()


def kill_tree(pid: int) -> None:
    """Kill a process, its descendants, and any orphan left in their process groups."""
    family: list[psutil.Process] = []
    with contextlib.suppress(psutil.Error):
        family = psutil.Process(pid).children(recursive=True)
    for process in family:
        _kill_group(process.pid)
        with contextlib.suppress(psutil.Error):
            process.kill()
    _kill_group(pid)
    if sys.platform == "win32":
        with contextlib.suppress(OSError):
            os.kill(pid, signal.SIGTERM)


def _kill_group(leader: int) -> None:
    if sys.platform != "win32":
        with contextlib.suppress(OSError):
            os.killpg(leader, signal.SIGKILL)

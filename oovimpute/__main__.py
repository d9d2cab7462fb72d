"""The program: the command line, in a process that Ctrl-C always ends."""

import os
import signal
import socket
import sys
import threading
import time

from oovimpute.core.outputs import discard_drafts

GRACE_SECONDS, INTERRUPTED = 1, 130


def run() -> None:
    # KeyboardInterrupt alone won't do: it waits for a long library call, and is lost if it lands in a destructor,
    # where it can also leave the compiler's lock held.
    reader, writer = socket.socketpair()
    writer.setblocking(False)
    signal.set_wakeup_fd(writer.fileno())
    threading.Thread(target=_watch, args=(reader, writer), daemon=True).start()
    try:
        from oovimpute.cli import main

        status = main()
        sys.stdout.flush()
    except KeyboardInterrupt:
        status = INTERRUPTED
    except BrokenPipeError:  # As after `| head`.
        os._exit(1)
    if status == INTERRUPTED:  # Threads that are deep in a kernel hold no output, and aren't waited for.
        _leave()
    sys.exit(status)


def _watch(reader: socket.socket, _writer: socket.socket) -> None:
    while signal.SIGINT not in reader.recv(64):
        pass
    time.sleep(GRACE_SECONDS)
    _leave()


def _leave() -> None:
    discard_drafts()
    os._exit(INTERRUPTED)


if __name__ == "__main__":
    run()

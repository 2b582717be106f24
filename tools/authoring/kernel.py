"""Run a notebook in a fresh kernel."""

import os
import secrets
import tempfile
from functools import cache
from pathlib import Path
from typing import Any

import zmq
from jupyter_client.manager import KernelManager
from nbclient import NotebookClient
from nbformat import NotebookNode
from traitlets.config import Config


def execute_notebook(
    notebook: NotebookNode, working_directory: Path, timeout: int | None = None
) -> None:
    """Replace the outputs of `notebook` by running it. `timeout` is in seconds for each cell."""
    use_socket_files()
    encryption = "auto" if zmq.has("curve") else "disabled"
    client = NotebookClient(
        notebook,
        timeout=timeout,
        record_timing=False,
        coalesce_streams=True,
        resources={"metadata": {"path": working_directory}},
        config=Config(KernelManager={"transport_encryption": encryption}),
    )
    client.execute(env={"OPENBLAS_NUM_THREADS": "1", **os.environ})


@cache
def use_socket_files() -> None:
    """Have this process reach its kernels through Unix sockets, where the system has them.

    A kernel binds its TCP ports a second after they are chosen, and dies if another has taken
    one meanwhile. nbval and Otter have no setting for this, so the class is patched.
    """
    original_init = KernelManager.__init__

    def init_with_sockets(manager: KernelManager, **options: Any) -> None:
        socket_prefix = Path(tempfile.gettempdir(), secrets.token_hex(6))
        original_init(manager, **{"transport": "ipc", "ip": str(socket_prefix), **options})

    if os.name == "posix":
        KernelManager.__init__ = init_with_sockets  # type: ignore[method-assign, assignment]

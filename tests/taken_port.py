"""Make Jupyter choose a port that is in use, as it does now and then on a busy machine."""

import socket

from jupyter_client.connect import LocalPortCache

server = socket.create_server(("127.0.0.1", 0))
LocalPortCache.find_available_port = lambda cache, ip: server.getsockname()[1]

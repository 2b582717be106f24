import os

from tools.authoring.kernel import use_socket_files

# Tests and notebooks run side by side, so each gets one BLAS thread, and no port to compete for.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
use_socket_files()

"""Run a command with the emulated GPU."""

import os
import sys

from tests.support.gpu import environment

if len(sys.argv) < 2:
    sys.exit("Usage: python -m tests.support.gpu COMMAND [ARGUMENT ...]")
os.execvpe(sys.argv[1], sys.argv[1:], os.environ | environment())

"""`python -m islands`, which is the `islands` command."""

import os
import sys

from islands.cli import main

if sys.path[0] == os.getcwd():  # As for the command, the user's files must not hide ours.
    sys.path.append(sys.path.pop(0))

raise SystemExit(main())

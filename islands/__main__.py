"""`python -m islands`, which is the `islands` command."""

from islands.cli import main

raise SystemExit(main())

import sys

from hookcheck.cli import main

sys.exit(main())

import sys

from musexp.cli import main

sys.exit(main())

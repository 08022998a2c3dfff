import sys

from nnconform.cli import main

sys.exit(main())

"""`python -m supple.ros NODE`, which finds the node wherever the package was installed."""

import sys

from supple.ros.executables import main

sys.exit(main(sys.argv[1], sys.argv[2:]))

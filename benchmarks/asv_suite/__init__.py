"""The ASV suite. ASV imports this folder alone, so the harness has to be put on the path."""

import sys
from pathlib import Path

# Last, so that the dbcvrev which ASV built and installed comes before the working tree's.
sys.path.append(str(Path(__file__).resolve().parents[2]))

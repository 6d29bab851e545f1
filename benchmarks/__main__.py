"""Run every benchmark, or the named ones, each in a process of its own. Prints Markdown."""

import subprocess
import sys

ALL = """speed compiling reading whole_files interfaces pages keeping lessons classroom
screens misfit accuracy optima calibration inference large counts wells thresholds large_checks"""

for name in sys.argv[1:] or ALL.split():
    print(f"\n## {name}", flush=True)
    subprocess.run([sys.executable, "-m", f"benchmarks.{name}"], check=True)

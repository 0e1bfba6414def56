"""Time each step of a guide's job, as a whole process.

python -m tests.benchmarks.jobs citations --scale 10

With `--write FOLDER`, it writes the files of the guide's examples there instead.
"""

import argparse
import os
import subprocess
import tempfile
import time
from importlib import import_module
from pathlib import Path

from tests.benchmarks.jobs import write_programs
from tests.processes import COMMAND, ENVIRONMENT


def measure(arguments, folder):
    """The seconds, the megabytes and the exit status."""
    start, silent = time.perf_counter(), dict.fromkeys(["stdout", "stderr"], subprocess.DEVNULL)
    process = subprocess.Popen([*COMMAND, *arguments], cwd=folder, env=ENVIRONMENT, **silent)
    _, status, usage = os.wait4(process.pid, 0)
    return time.perf_counter() - start, usage.ru_maxrss / 1024, os.waitstatus_to_exitcode(status)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("jobs", nargs="+")
    parser.add_argument("--scale", type=float)
    parser.add_argument("--write", type=Path, metavar="FOLDER")
    options = parser.parse_args()
    for name in options.jobs:
        job = import_module(f"tests.benchmarks.jobs.{name}")
        if options.write:
            options.write.mkdir(parents=True, exist_ok=True)
            job.write(options.write, options.scale or job.GUIDE_SCALE)
            write_programs(name, options.write)
            continue
        with tempfile.TemporaryDirectory() as folder:
            job.write(Path(folder), options.scale or 1)
            write_programs(name, Path(folder))
            for step, arguments in job.STEPS.items():
                seconds, megabytes, status = measure(arguments, folder)
                print(f"| {name} | {step} | {seconds:.2f} s | {megabytes:.0f} MB | exit {status} |")


if __name__ == "__main__":
    main()

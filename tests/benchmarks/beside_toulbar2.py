"""Time `plp map` on networks in UAI's format beside toulbar2, and compare the two states.

    python -m tests.benchmarks.beside_toulbar2 FILE.uai...    # needs: pip install pytoulbar2

Both read the evidence of FILE.uai.evid, if there is one. plp weighs the state that toulbar2 finds.
"""

import json
import math
import sys
from pathlib import Path

import plp
from tests.benchmarks.decisions import timed

SECONDS = 10
PEER = """
import sys, pytoulbar2
network = pytoulbar2.CFN(resolution=9)
network.Read(sys.argv[1])
print("\\n", network.Solve()[0])
"""


def measure(path):
    files = [str(each) for each in (path, Path(f"{path}.evid")) if each.exists()]
    ours = timed([sys.executable, "-m", "plp", "map", *files, "--json"], SECONDS)
    theirs = timed([sys.executable, "-c", PEER, files[0]], SECONDS)
    verdict = ""
    if ours and theirs:
        state = json.loads(theirs[1].splitlines()[-1])
        given = [plp.Term(str(variable), value) for variable, value in enumerate(state)]
        weight = plp.load(*files).query("true", given=given).evidence_log_probability
        best = json.loads(ours[1])["log_probability"]
        is_same = math.isclose(weight, best, abs_tol=1e-6)
        verdict = "same" if is_same else "better" if best > weight else "WORSE"
    times = [f"{run[0]:.2f}" if run else f"> {SECONDS}" for run in (ours, theirs)]
    print("|", " | ".join([path.stem, *times, verdict]), "|", flush=True)
    return verdict != "WORSE"


if __name__ == "__main__":
    print("| network | plp | toulbar2 | optimum |")
    checks = [measure(Path(name)) for name in sys.argv[1:]]
    sys.exit(not all(checks))

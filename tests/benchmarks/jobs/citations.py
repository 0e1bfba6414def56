"""Papers that cite each other, and their authors: 180,000 rows at scale 1."""

import random

from tests.benchmarks.jobs import write_table

GUIDE_SCALE = 0.1
PROLIFIC = "O'Neil"


def write(folder, scale):
    rng, papers = random.Random(1), int(20_000 * scale)
    cited, cites = list(range(5)), []
    for paper in range(5, papers):
        for other in sorted({rng.choice(cited) for _ in range(5)}):
            cites.append((paper, other))
            cited.append(other)
        cited.append(paper)
    # One author has written a whole corner of the literature, in which all cite each other.
    corner = range(papers - 60, papers)
    cites += [(a, b) for a in corner for b in corner if b < a and rng.random() < 0.4]
    rows = [
        (rng.choice(["crawler", "publisher", ""]), f"p{a}", f"p{b}", rng.randint(50, 99) / 100)
        for a, b in sorted(set(cites))
    ]
    write_table(folder / "cites.csv", ["source", "citing", "cited", "confidence"], rows)
    wrote = [
        (f"p{paper}", f"a{author}", rng.randint(60, 99) / 100)
        for paper in range(papers)
        for author in rng.sample(range(papers // 4), 4)
    ]
    wrote += [(f"p{paper}", PROLIFIC, 0.03) for paper in corner]
    write_table(folder / "wrote.csv", ["paper", "author", "confidence"], wrote)


JOB = ["papers.pl", "--facts", "cites(citing,cited)=cites.csv"]
JOB += ["--facts", "wrote(author,paper)=wrote.csv", "--probability", "confidence"]
STEPS = {
    "all who cite themselves, but for one": [*JOB, "-g", "selfCiting(A)", "--sort", "-t", "10"],
    "the 20 likeliest of them": [*JOB, "-g", "selfCiting(A)", "--top", "20"],
    "the 20 likeliest of all influences": [*JOB, "-g", "influenced(A,B)", "--top", "20"],
    "an explanation": ["explain", *JOB, "-g", "influenced(a1,B)"],
}

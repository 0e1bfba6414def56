"""Records of people, some of them twice or more and with slips: 300 records at scale 1."""

import random
from itertools import combinations

from tests.benchmarks.jobs import write_table

GUIDE_SCALE = 1
SYLLABLES = ["an", "bel", "cor", "da", "el", "fin", "gar", "ho", "is", "jo", "ka", "lë", "mor"]


def write(folder, scale):
    rng, count = random.Random(1), int(300 * scale)

    def word(length):
        return "".join(rng.choices(SYLLABLES, k=length)).title()

    def noisy(value, other):
        return rng.choices([value, other, ""], [0.85, 0.07, 0.08])[0]

    surnames, towns = ([word(3) for _ in range(count // share)] for share in (3, 10))
    records, owners = [], []
    while len(records) < count:
        person = rng.choice(surnames), rng.choice(towns), rng.randint(1930, 2005)
        phone = f"0{rng.randrange(10**8):08}"
        for _ in range(rng.choice([1, 1, 2, 2, 3])):
            slips = word(3), rng.choice(towns), person[2] + 1, f"0{rng.randrange(10**8):08}"
            records.append((f"r{len(records):04}", *map(noisy, (*person, phone), slips)))
            owners.append(phone)
    write_table(folder / "records.csv", ["id", "surname", "town", "born", "phone"], records)
    alike = {}
    for at, (_, surname, town, born, phone) in enumerate(records):
        for key in filter(all, [(surname,), (town, born), (phone,)]):
            alike.setdefault(key, []).append(at)
    pairs = sorted({pair for group in alike.values() for pair in combinations(group, 2)})
    rows = [
        (records[a][0], records[b][0], int(owners[a] == owners[b]))
        for a, b in pairs
        if rng.random() < 0.5
    ]
    write_table(folder / "checked.csv", ["left", "right", "same"], rows)


TABLES = ["--blanks", "skip"]
for column in ("surname", "town", "born", "phone"):
    TABLES += ["--facts", f"{column}(id,{column})=records.csv"]
EXAMPLES = ["checked.csv", "--atom", "match(left,right)", "--label", "same"]
PAIRS = ["learned.pl", *TABLES, "-g", "same(A,B)", "--above", "0.5"]
STEPS = {
    "learning": ["lfi", "linkage.pl", *EXAMPLES, *TABLES, "--rules", "-o", "learned.pl"],
    # At scale 10 a few surnames link some twenty records each, which is too wide to compile.
    "all the pairs above 0.5": [*PAIRS, "--fill", "estimates", "--timeout", "30"],
}

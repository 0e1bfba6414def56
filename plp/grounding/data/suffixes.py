"""The files that are no programs, as their names tell. It imports nothing, so asking is free."""

_NETWORKS = (".bif", ".bifxml", ".xmlbif", ".xml", ".net", ".hugin", ".xdsl", ".uai")


def is_table_file(path: str) -> bool:
    return path.lower().endswith((".csv", ".tsv", ".sqlite", ".sqlite3"))


def is_network_file(path: str) -> bool:
    return path.lower().removesuffix(".gz").endswith(_NETWORKS)


def is_evidence_file(path: str) -> bool:
    return path.lower().removesuffix(".gz").endswith(".evid")

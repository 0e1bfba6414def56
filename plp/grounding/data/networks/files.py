"""Opening a network's file, and choosing its reader."""

import gzip
import os
import re
import zlib

from plp.errors import ParseError, PlpError, Source
from plp.grounding.data.networks.bif import read_bif
from plp.grounding.data.networks.conditional import conditional_tables
from plp.grounding.data.networks.elements import parse_xml
from plp.grounding.data.networks.network import Network
from plp.grounding.data.networks.uai import read_uai, read_uai_evidence
from plp.grounding.data.networks.xdsl import read_xdsl
from plp.grounding.data.networks.xmlbif import read_xmlbif
from plp.limits import Budget
from plp.syntax.reader import decode_source, read_bytes


def _read_hugin(source: Source, budget: Budget) -> Network:
    from plp.grounding.data.networks.hugin import read_hugin  # It imports lark, which is slow.

    return read_hugin(source, budget)


_TEXT_READERS = {".bif": read_bif, ".net": _read_hugin, ".hugin": _read_hugin, ".uai": read_uai}
_XML_READERS = {"bif": read_xmlbif, "smile": read_xdsl}


def read_network(path: str, budget: Budget) -> Network:
    """Read a file, gzipped or not. A Bayesian network's factors are in its variables' order."""
    network = _read_as_written(path, budget)
    if not network.variables:
        raise ParseError("the network has no variables", network.span)
    if not network.is_markov:
        network.factors = conditional_tables(network, budget)
    return network


def read_evidence(path: str, network: Network, budget: Budget) -> list[tuple[int, int]]:
    """The numbers of the variables that a file in UAI's format observes, and of their states."""
    return read_uai_evidence(_text(path, _unpacked(path)), network, budget)


def _unpacked(path: str) -> bytes:
    content = read_bytes(path)
    try:
        return gzip.decompress(content) if path.lower().endswith(".gz") else content
    except (OSError, EOFError, zlib.error) as fault:
        raise PlpError(f"cannot unpack {path}: {fault}") from None


def _text(path: str, content: bytes) -> Source:
    """Comments and labels may be in any encoding. `Network` refuses a name that is not UTF-8."""
    if b"\r" in content:
        content = b"\n".join(content.splitlines())
    return decode_source(path, content, "replace")


def _read_as_written(path: str, budget: Budget) -> Network:
    """The suffix gives the format or, in XML, the root element does."""
    content = _unpacked(path)
    reader = _TEXT_READERS.get(os.path.splitext(path.lower().removesuffix(".gz"))[1])
    # XMLBIF is often saved as .bif too.
    if reader is not None and not re.match(rb"(\xef\xbb\xbf)?\s*<", content):
        return reader(_text(path, content), budget)
    root = parse_xml(path, content, budget)
    if root.tag not in _XML_READERS:
        hint = "XMLBIF starts with <BIF>, and XDSL with <smile>"
        raise ParseError(f"<{root.tag}> does not start a Bayesian network", root.span, hint)
    return _XML_READERS[root.tag](root)

"""Parsing XML safely."""

import re
from pathlib import Path
from typing import Any

from lxml import etree

from kgbuild.errors import KgbuildError

NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")


def parse(content: str, path: Path) -> Any:
    """No entity is resolved. libxml2 refuses nesting deeper than 256."""
    if "<!ENTITY" in content:
        raise KgbuildError(f"{path}: kgbuild resolves no XML entities. Save it without them.")
    parser = etree.XMLParser(resolve_entities=False, no_network=True, encoding="utf-8")
    try:
        return etree.fromstring(content.lstrip().encode(), parser)
    except etree.XMLSyntaxError as error:
        raise KgbuildError(
            f"{path}, line {error.lineno}: not well-formed XML, or nested over 256 deep. Is the "
            "file complete?"
        ) from None

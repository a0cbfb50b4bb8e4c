"""The E3C corpus, in UIMA XMI: events, times, their links, and a separate layer of gold CUIs."""

import re
from collections import defaultdict
from collections.abc import Iterator
from itertools import accumulate
from pathlib import Path
from typing import Any

from lxml import etree

from kgbuild.errors import KgbuildError
from kgbuild.files import plain_name, reading
from kgbuild.records import GoldConcept, Link, Mention, Note

_XMI = "{http://www.omg.org/XMI}"
_LAYERS = {"EVENT": ("event", "TLINK"), "TIMEX3": ("time", "timexLink")}


def _note(name: str, root: Any) -> Note:
    layers = defaultdict(list)
    for element in root.iterchildren(etree.Element):
        layers[etree.QName(element).localname].append(element.attrib)
    by_id = {item.get(f"{_XMI}id"): item for layer in layers.values() for item in layer}
    text = layers["Sofa"][0]["sofaString"]
    # XMI counts UTF-16 units.
    units = accumulate((1 + (char > "\uffff") for char in text), initial=0)
    offset = {str(unit): point for point, unit in enumerate(units)}
    mentions, links = [], []
    for layer, (kind, holds) in _LAYERS.items():
        for item in layers[layer]:
            source, label = item[f"{_XMI}id"], item.get("timex3Class")
            mentions.append(
                Mention(source, offset[item["begin"]], offset[item["end"]], kind, label)
            )
            for reference in item.get(holds, "").split():
                link = by_id.get(reference, {})
                links.append(Link(source, link.get("target", ""), link.get("role", "")))
    gold = [
        GoldConcept(offset[item["begin"]], offset[item["end"]], cui[0])
        for item in layers["CLINENTITY"]
        if (cui := re.search(r"C\d{7}", item.get("entityID", "")))
    ]
    dates = re.findall(r"^\d{4}-\d\d-\d\d$", (layers["METADATA"] or [{}])[0].get("docTime", ""))
    date = dates[0] if dates else None
    return Note(name, name, text, date, tuple(mentions), tuple(links), (), tuple(gold))


def read(path: Path) -> Iterator[tuple[str, Note]]:
    parser = etree.XMLParser(resolve_entities=False, no_network=True, encoding="utf-8")
    with reading(path) as stream:
        try:
            root = etree.fromstring(stream.read().encode(), parser)
        except etree.XMLSyntaxError as error:
            raise KgbuildError(
                f"{path}, line {error.lineno}: not well-formed XML. Is the file complete?"
            ) from None
    if root.tag != f"{_XMI}XMI":
        raise KgbuildError(
            f"{path}: the only XML that kgbuild reads is E3C's XMI, and this is not."
        )
    try:
        yield str(path), _note(plain_name(path).stem, root)
    except (KeyError, IndexError):
        raise KgbuildError(
            f"{path}: the text (sofaString) is missing, or an annotation's offsets lie outside it."
        ) from None

"""The E3C corpus, in UIMA XMI: events, times, their links, and a separate layer of gold CUIs."""

import re
from collections import defaultdict
from itertools import accumulate
from pathlib import Path
from typing import Any

from lxml import etree

from kgbuild.errors import KgbuildError
from kgbuild.files import plain_name
from kgbuild.notes.anafora import properties_of
from kgbuild.records import Attribute, GoldConcept, Link, Mention, Note

_XMI = "{http://www.omg.org/XMI}"
ROOT = f"{_XMI}XMI"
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
    mentions, links, attributes = [], [], list[Attribute]()
    for layer, (kind, holds) in _LAYERS.items():
        for item in layers[layer]:
            source, label = item[f"{_XMI}id"], item.get("timex3Class")
            mentions.append(
                Mention(source, offset[item["begin"]], offset[item["end"]], kind, label)
            )
            kept = ("docTimeRel", "polarity", "contextualModality")
            attributes += properties_of(source, {key: item.get(key, "") for key in kept})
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
    return Note(
        name,
        name,
        text,
        date,
        tuple(mentions),
        tuple(links),
        (),
        tuple(gold),
        True,
        tuple(attributes),
    )


def read(path: Path, root: Any) -> Note:
    try:
        return _note(plain_name(path).stem, root)
    except (KeyError, IndexError):
        raise KgbuildError(
            f"{path}: the text (sofaString) is missing, or an annotation's offsets lie outside it."
        ) from None

"""All of PrimeKG as files for Neo4j's offline importer, just as `merge` would have written it."""

import csv
from pathlib import Path

from kgbuild import files
from kgbuild.graph import rows
from kgbuild.knowledge.neighbourhoods import Neighbourhoods

_EDGE_COLUMNS = ":START_ID :END_ID id relation source predicate workspace :TYPE".split()
_BETWEEN = "\x1f"  # The items of a list, since a name may hold the usual semicolon.


def write_bulk(path: Path, primekg: Neighbourhoods, workspace: str) -> dict[str, int]:
    counts = {"nodes": 0, "edges": 0}
    with files.new_folder(path, "bulk import") as folder:
        with (folder / "nodes.csv").open("w", encoding="utf-8", newline="") as stream:
            writer, view = csv.writer(stream), f"{rows.view_key(workspace)}:string[]"
            writer.writerow(["kgbuild_id:ID", "name", "type", "node_index:long", view, ":LABEL"])
            for node in primekg.all_nodes():
                lists = (node.name, node.type), ("Concept", rows.concept_label(node))
                writer.writerow([*node, *map(_BETWEEN.join, lists)])
                counts["nodes"] += 1
        with (folder / "edges.csv").open("w", encoding="utf-8", newline="") as stream:
            writer = csv.writer(stream)
            writer.writerow(_EDGE_COLUMNS)
            for fact in primekg.all_facts():
                fields = rows.fact_id(fact), fact.relation, fact.source, fact.predicate, workspace
                writer.writerow([fact.head, fact.tail, *fields, rows.fact_type(fact)])
                counts["edges"] += 1
    return counts

"""The linker beside scispaCy: accuracy, coverage, the CUI map's reach, and speed.

scispaCy's index takes over ten minutes. It is built once, and its time is kept beside it.
"""

import csv
import gzip
import json
import statistics
import tempfile
import zlib
from collections import Counter, defaultdict
from pathlib import Path

from common import DATA, PRIMEKG, RUNS, VOCABULARIES, command, median_time, timed

import kgbuild
from kgbuild.knowledge import keys
from kgbuild.knowledge.pack import Pack
from kgbuild.linking import reference
from kgbuild.linking.linker import Linker
from kgbuild.linking.scores import best_cui, outcomes, score
from kgbuild.notes import read_notes
from kgbuild.options import ReadingOptions


def table(path, **dialect):
    with (gzip.open if path.suffix == ".gz" else open)(path, "rt") as stream:
        return list(csv.DictReader(stream, **dialect))


def notes_in(folder):
    return [note for _, note in read_notes([folder], ReadingOptions(), Counter())]


class Peer:
    """scispaCy's recipe on open_kb."""

    def __init__(self):
        concepts, self.labels = defaultdict(set), {}
        with gzip.open(VOCABULARIES[0], "rt") as stream:
            for row in map(json.loads, stream):
                self.labels[row["concept_id"]] = row["canonical_name"].lower()
                for name in (row["canonical_name"], *row["aliases"]):
                    concepts[name].add(row["concept_id"])
        index = reference.index_path(sorted(concepts))
        record = index.with_suffix(".seconds")
        if not record.exists():
            index.unlink(missing_ok=True)
        self.generate, seconds = timed(reference.candidate_generator, concepts)
        if not record.exists():
            record.write_text(str(seconds))
        self.index_seconds = float(record.read_text())

    def link(self, texts, threshold):
        """The closest concept, and of equals the one whose own name matched."""
        found = []
        for candidates in self.generate(texts, reference.CANDIDATES):
            ranked = [
                (-round(similarity, 4), name.lower() != self.labels[c.concept_id], c.concept_id)
                for c in candidates
                for name, similarity in zip(c.aliases, c.similarities, strict=True)
                if similarity > threshold
            ]
            found.append(min(ranked)[2] if ranked else None)
        return found


def accuracy(linker, peer):
    def show(name, results):
        scores = score(results, peer.labels.__contains__)
        print("  {}: F1 {f1:.1f} (P {precision:.1f}, R {recall:.1f})".format(name, **scores))

    def show_peer(rows):
        for threshold in (0.7, 0.9):
            found = peer.link([text for text, _, _ in rows], threshold)
            show(f"scispaCy at {threshold}", repeated(rows, found))

    def repeated(rows, found):
        return [(g, f) for (_, g, count), f in zip(rows, found, strict=True) for _ in range(count)]

    notes = notes_in(DATA / "e3c" / "test")
    print("E3C test")
    show("kgbuild", outcomes(notes, linker))
    show("kgbuild, every mention typed as a problem", outcomes(notes, linker, "problem"))
    show_peer([(n.text[g.start : g.end], g.cui, 1) for n in notes for g in n.gold_concepts])
    mentions = table(DATA / "linking" / "medmentions_dev.tsv", delimiter="\t")
    rows = [(row["mention"], row["cui"], int(row["count"])) for row in mentions]
    held_out = [row for row in rows if zlib.crc32(row[0].encode()) % 2]
    for name, part in (("MedMentions dev", rows), ("The half not used for tuning", held_out)):
        print(name)
        linked = linker.link_strings([text for text, _, _ in part])
        show("kgbuild", repeated(part, [best_cui(each.grounding) for each in linked]))
        show_peer(part)


def coverage(linker):
    for split in ("train", "test"):
        reached, events = Counter(), 0
        for note in notes_in(DATA / "maccrobat" / split):
            events += sum(mention.kind == "event" for mention in note.mentions)
            for grounding, rows in linker.link_note(note.text, note.mentions):
                if rows:
                    reached[grounding.candidates[0].match.split("+")[0]] += 1
        shares = ", ".join(f"{how} {n / events:.1%}" for how, n in reached.most_common())
        print(f"Coverage of MACCROBAT {split}: {reached.total() / events:.1%} ({shares})")


def reach(pack, summary):
    nodes = Counter(row["node_type"] for row in table(DATA / "primekg" / "nodes.csv.gz"))
    theirs, agreed = defaultdict(set), []
    for row in table(DATA / "vocab" / "cui_to_primekg.csv.gz"):
        theirs[row["node_type"]].add(row["node_index"])
        found = pack.row_of(row["cui"])
        ours = [] if found is None else pack.concept(found).nodes
        agreed.append(int(row["node_index"]) in {pack.node(node).node_index for node in ours})
    for kind, share in summary["share_of_nodes_with_a_cui"].items():
        print(f"Reach, {kind}: {share:.1%}; cui_to_primekg {len(theirs[kind]) / nodes[kind]:.1%}")
    print(f"Rows of cui_to_primekg that the pack also has: {statistics.mean(agreed):.1%}")


def speed(folder, peer):
    notes = notes_in(DATA / "maccrobat")
    texts = [m.words(note.text) for note in notes for m in note.mentions if m.kind == "event"]

    def cold():
        keys.base_form.cache_clear()
        keys.idea.cache_clear()
        return Linker(Pack(folder / "pack"))

    def in_context():
        linker = cold()
        return [linker.link_note(note.text, note.mentions) for note in notes]

    theirs = median_time(lambda: peer.generate(texts, reference.CANDIDATES))
    print(f"Link {len(texts):,} events: scispaCy {theirs:.2f} s")
    for name, ours in (
        ("the strings alone", median_time(lambda: cold().link_strings(texts))),
        ("in their notes", median_time(in_context)),
    ):
        print(f"  kgbuild, {name}: {ours:.2f} s, {theirs / ours:.0f}x")
    print(f"Index open_kb: scispaCy {peer.index_seconds:.0f} s")
    everything = ["--primekg", PRIMEKG, *(x for path in VOCABULARIES for x in ("--vocab", path))]
    for name, sources in (("open_kb", ["--vocab", VOCABULARIES[0]]), ("whole pack", everything)):
        ours = statistics.median(
            command("index", *sources, "-o", folder / "p")[0] for _ in range(RUNS)
        )
        print(f"  kgbuild index, {name}: {ours:.1f} s, {peer.index_seconds / ours:.0f}x")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        folder, peer = Path(scratch), Peer()
        summary = kgbuild.index(PRIMEKG, VOCABULARIES, folder / "pack")
        linker = Linker(Pack(folder / "pack"))
        accuracy(linker, peer)
        coverage(linker)
        reach(linker.pack, summary)
        speed(folder, peer)

"""From open or licensed sources to a knowledge pack."""

from pathlib import Path

from kgbuild import files
from kgbuild.files import StrPath
from kgbuild.options import one_of
from kgbuild.pipeline.arguments import Paths, Summary, paths_of


def fetch(name: str, output: StrPath | None = None, mirror: str | None = None) -> Summary:
    """Downloads an open source into the folder `output`. "pack" builds a whole open pack there."""
    from kgbuild.knowledge.downloads import OPEN_VOCABULARIES, SOURCES, download

    one_of("download", name, ("pack", *SOURCES, "encoder"))
    cache = files.cache_folder() / "downloads"
    if mirror:  # Another server may hold another release under the same name.
        cache /= files.digest(mirror.rstrip("/"))
    if name == "encoder":
        from kgbuild.models.gnn.hub import fetch_encoder

        return {"path": str(fetch_encoder(Path(output) if output else None))}
    if name != "pack":
        return {"path": str(download(name, Path(output or cache), mirror))}
    graph, *vocab = (download(each, cache, mirror) for each in ("primekg", *OPEN_VOCABULARIES))
    return {"path": str(output or "pack"), **index(graph, vocab, output or "pack")}


def index(primekg: Paths | None, vocab: Paths | None, output: StrPath) -> Summary:
    """Builds a knowledge pack: the names to link to, the CUI-to-node map, and PrimeKG's edges."""
    from kgbuild.knowledge.indexing import build_pack

    return build_pack(paths_of(primekg), paths_of(vocab), Path(output))

"""The open sources that `fetch` knows."""

import logging
import sys
from pathlib import Path
from typing import NamedTuple

from kgbuild.errors import KgbuildError

_OBO = "https://purl.obolibrary.org/obo"


class Source(NamedTuple):
    """Only a file that never changes has a checksum."""

    file: str
    url: str
    checksum: str | None = None


SOURCES = {
    "primekg": Source(
        "kg.csv",
        "https://dataverse.harvard.edu/api/access/datafile/6180620",
        "md5:aac8191d4fbc5bf09cdf8c3c78b4e75f",
    ),
    **{
        name: Source(f"{name}.obo", f"{_OBO}/{name}.obo")
        for name in ("mondo", "hp", "doid", "uberon")
    },
    "scispacy-umls": Source(
        "umls_2022_ab_cat0129.jsonl",
        "https://s3-us-west-2.amazonaws.com/ai2-s2-scispacy/data/kbs/2023-04-23/"
        "umls_2022_ab_cat0129.jsonl",
    ),
    "maccrobat": Source("MACCROBAT2020.zip", "doi:10.6084/m9.figshare.9764942/MACCROBAT2020.zip"),
}
OPEN_VOCABULARIES = ("mondo", "hp", "doid", "uberon")


def download(name: str, folder: Path, mirror: str | None = None) -> Path:
    """A file that is there already, and matches its checksum, is not fetched again."""
    import pooch
    from requests import RequestException

    source = SOURCES[name]
    url = f"{mirror.rstrip('/')}/{source.file}" if mirror else source.url
    log = logging.getLogger(__name__)
    log.info("Fetching %s from %s", source.file, url)
    pooch.get_logger().setLevel(logging.WARNING)
    shown = log.isEnabledFor(logging.INFO) and sys.stderr.isatty()
    try:
        path = Path(pooch.retrieve(url, source.checksum, source.file, folder, progressbar=shown))
    except RequestException as error:
        status = f"HTTP {error.response.status_code}" if error.response is not None else None
        raise KgbuildError(
            f"Could not download {url} ({status or type(error).__name__}). Try again, or name a "
            "copy with --mirror."
        ) from None
    except ValueError as error:
        raise KgbuildError(f"{source.file} from {url} was not kept: {error}") from None
    if path.suffix == ".zip":
        pooch.Unzip(extract_dir=path.stem)(str(path), "fetch", None)
        return path.with_suffix("")
    return path

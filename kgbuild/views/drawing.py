"""What the pages share: their templates, and Vega, which draws and lays out the charts."""

from functools import cache
from importlib.metadata import version
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined, Template

from kgbuild import files

TEMPLATES = Path(__file__).with_name("templates")


@cache
def template(name: str) -> Template:
    environment = Environment(
        loader=FileSystemLoader(TEMPLATES), autoescape=True, undefined=StrictUndefined
    )
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
    return environment.get_template(name)


def vega_script() -> Path:
    """From the vl-convert package. Bundling takes over a second, so the result is kept."""
    path = files.cache_folder() / f"vega-{version('vl-convert-python')}.js"
    if not path.exists():
        import vl_convert

        with files.new_file(path) as scratch:
            scratch.write_text(vl_convert.javascript_bundle(), encoding="utf-8")  # type: ignore[call-arg]
    return path

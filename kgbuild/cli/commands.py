"""Each command parses its arguments, calls the function of the same name, and prints."""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option, Typer

import kgbuild
from kgbuild.cli import parameters as p
from kgbuild.cli.output import exit_if_unfinished, show, show_timeline
from kgbuild.options import MAX_EDGES, EndpointOptions, TrainingOptions

# A decorated traceback would print local variables, and so notes.
app = Typer(
    help="Clinical notes to knowledge graphs and patient timelines.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)


def _run(name: str, arguments: dict[str, Any]) -> dict[str, Any]:
    as_json = arguments.pop("as_json")
    summary: dict[str, Any] = getattr(kgbuild, name)(**arguments)
    show(summary, as_json or arguments.get("dry_run", False))
    return summary


@app.command()
def demo(
    workspace: Annotated[
        Path | None, Option("--workspace", "-w", help="Keep the results here.")
    ] = None,
    as_json: p.Json = False,
) -> None:
    """Run the sample notes through the stages, with no server or licence."""
    summary = kgbuild.demo(workspace)
    timeline = None if as_json else summary.pop("timeline")
    show(summary, as_json)
    if timeline:
        show_timeline(timeline)


@app.command()
def build(
    workspace: p.Workspace,
    notes: p.Notes = None,
    knowledge: p.Knowledge = None,
    endpoint: Annotated[str | None, p.ENDPOINT] = None,
    model: p.Model = None,
    neo4j: Annotated[str | None, p.NEO4J] = None,
    triplets: Annotated[
        Path | None, Option(envvar="KGBUILD_TRIPLETS", help="From `export --format triplets`.")
    ] = None,
    linker: p.Linker = None,
    overrides: p.Overrides = None,
    llm: p.Llm = None,
    prompt: p.Prompt = None,
    limit: p.Limit = None,
    trusted: p.Trusted = False,
    cache: p.Cache = None,
    concurrency: p.Concurrency = EndpointOptions.concurrency,
    timeout: p.Timeout = EndpointOptions.timeout,
    retries: p.Retries = EndpointOptions.retries,
    wait: p.Wait = EndpointOptions.wait,
    ca_file: p.CaFile = None,
    as_json: p.Json = False,
) -> None:
    """Link, generate (given an endpoint), predict, merge (given a URI)."""
    exit_if_unfinished(_run("build", locals()).get("generate", {}))


@app.command()
def fetch(
    name: Annotated[
        str,
        Argument(
            help="pack, primekg, mondo, hp, doid, uberon, scispacy-umls, maccrobat or encoder."
        ),
    ],
    output: Annotated[Path | None, Option("--output", "-o", help="The folder to fill.")] = None,
    mirror: Annotated[
        str | None, Option(envvar="KGBUILD_MIRROR", help="An address that has the same files.")
    ] = None,
    as_json: p.Json = False,
) -> None:
    """Download an open source, or all that a full open pack needs."""
    _run("fetch", locals())


@app.command()
def index(
    output: p.Output,
    primekg: Annotated[
        list[Path] | None, Option(help="kg.csv, PyTDC's file, or the nodes and edges files.")
    ] = None,
    vocab: Annotated[
        list[Path] | None, Option(help="A vocabulary, a mapping or a UMLS folder. Repeat it.")
    ] = None,
    as_json: p.Json = False,
) -> None:
    """Build a knowledge pack from PrimeKG and vocabularies."""
    _run("index", locals())


@app.command()
def link(
    workspace: p.Workspace,
    notes: p.Notes = None,
    knowledge: p.Knowledge = None,
    model: p.Model = None,
    linker: p.Linker = None,
    overrides: p.Overrides = None,
    as_json: p.Json = False,
) -> None:
    """Read notes, and link their events to concepts and to PrimeKG."""
    _run("link", locals())


@app.command()
def generate(
    workspace: p.Workspace,
    endpoint: Annotated[str, p.ENDPOINT],
    llm: p.Llm = None,
    terms: Annotated[
        Path | None, Option(help="Ask about these, one a line, in place of the notes' concepts.")
    ] = None,
    knowledge: Annotated[
        str | None, Option(metavar="PACK", help="With --terms, the pack for a new workspace.")
    ] = None,
    dry_run: Annotated[bool, Option("--dry-run", help="Print the requests; send none.")] = False,
    prompt: p.Prompt = None,
    limit: p.Limit = None,
    trusted: p.Trusted = False,
    cache: p.Cache = None,
    concurrency: p.Concurrency = EndpointOptions.concurrency,
    timeout: p.Timeout = EndpointOptions.timeout,
    retries: p.Retries = EndpointOptions.retries,
    wait: p.Wait = EndpointOptions.wait,
    ca_file: p.CaFile = None,
    as_json: p.Json = False,
) -> None:
    """Ask a language model for triplets about the concepts."""
    exit_if_unfinished(_run("generate", locals()))


@app.command()
def predict(workspace: p.Workspace, model: p.Model = None, as_json: p.Json = False) -> None:
    """Classify pairs on their subgraphs, and reconcile each timeline."""
    _run("predict", locals())


@app.command()
def merge(workspace: p.Workspace, neo4j: Annotated[str, p.NEO4J], as_json: p.Json = False) -> None:
    """Merge the curated, generated and patient graphs in Neo4j."""
    _run("merge", locals())


@app.command()
def export(
    workspace: p.Workspace,
    output: p.Output,
    format: Annotated[str, Option(help="pyg, jsonl, graphml or triplets.")] = "pyg",
    neo4j: Annotated[
        str | None, Option(metavar="URI", help="Read the graphs from this database.")
    ] = None,
    folds: Annotated[
        int | None, Option(help="Draft the patient graphs out of fold, for training.")
    ] = None,
    max_edges: Annotated[int, Option(help="The cap on a subgraph's size.")] = MAX_EDGES,
    as_json: p.Json = False,
) -> None:
    """Write per-pair subgraphs, notes, the merged graph or triplets."""
    _run("export", locals())


@app.command()
def classify(
    subgraphs: Annotated[Path, Argument(help="A folder from `export`.")],
    output: p.Output,
    model: p.Model = None,
    as_json: p.Json = False,
) -> None:
    """Run the classifier on an export alone: one JSON line a pair."""
    _run("classify", locals())


@app.command()
def train(
    workspace: p.Workspace,
    output: p.Output,
    system: Annotated[str, Option(help="The kind of model.")] = "gnn",
    encoder: Annotated[
        str, Option(envvar="KGBUILD_ENCODER", help="A Hugging Face name or a folder.")
    ] = TrainingOptions.encoder,
    epochs: int = TrainingOptions.epochs,
    folds: Annotated[int, Option(help="For drafting patient graphs.")] = TrainingOptions.folds,
    seed: int = TrainingOptions.seed,
    as_json: p.Json = False,
) -> None:
    """Train a model on the workspace's gold links."""
    _run("train", locals())


@app.command()
def evaluate(workspace: p.Workspace, model: p.Model = None, as_json: p.Json = False) -> None:
    """Score a model on the workspace's gold pairs."""
    _run("evaluate", locals())


@app.command()
def status(workspace: p.Workspace, as_json: p.Json = False) -> None:
    """Show what is done, stale or dropped, and what each source covers."""
    _run("status", locals())

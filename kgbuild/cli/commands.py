"""Each command parses its arguments, calls the function of the same name, and prints."""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Exit, Option, Typer, echo

import kgbuild
from kgbuild.cli import parameters as p
from kgbuild.cli.output import (
    exit_if_unfinished,
    show,
    show_cohort,
    show_explanation,
    show_scores,
    show_timeline,
)
from kgbuild.options import FORMATS, MAX_EDGES, EndpointOptions, ReadingOptions, TrainingOptions

# A decorated traceback would print local variables, and so notes.
app = Typer(
    help="Clinical notes to knowledge graphs and patient timelines.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)


def _show_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        echo(f"kgbuild {version('kgbuild')}")
        raise Exit


@app.callback()
def _options(
    version: Annotated[
        bool, Option("--version", callback=_show_version, help="Show the version.")
    ] = False,
) -> None: ...


def _arguments(given: dict[str, Any]) -> dict[str, Any]:
    """The function's, from the command's."""
    own = {name: value for name, value in given.items() if name not in ("as_json", "options")}
    return {**own, **given.get("options", {})}


def _run(name: str, given: dict[str, Any]) -> dict[str, Any]:
    as_json = given["as_json"]
    try:
        summary: dict[str, Any] = getattr(kgbuild, name)(**_arguments(given))
    except kgbuild.NotesSetAside as unfinished:
        show(unfinished.summary, as_json)
        raise
    show(summary, as_json or given.get("dry_run", False))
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
        echo(f"\nTo browse all the patients, open {summary['view']['page']}")


@app.command()
@p.taking(ReadingOptions, EndpointOptions)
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
    ray: Annotated[
        str | None, Option(envvar="KGBUILD_RAY", metavar="ADDRESS", help="Run on this Ray cluster.")
    ] = None,
    as_json: p.Json = False,
    **options: Any,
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
@p.taking(ReadingOptions)
def link(
    workspace: p.Workspace,
    notes: p.Notes = None,
    knowledge: p.Knowledge = None,
    model: p.Model = None,
    linker: p.Linker = None,
    overrides: p.Overrides = None,
    as_json: p.Json = False,
    **options: Any,
) -> None:
    """Read notes, find their mentions, and link the events to concepts."""
    _run("link", locals())


@app.command()
@p.taking(EndpointOptions)
def generate(
    workspace: p.Workspace,
    endpoint: Annotated[str, p.ENDPOINT],
    terms: Annotated[
        Path | None, Option(help="Ask about these, one a line, in place of the notes' concepts.")
    ] = None,
    knowledge: Annotated[
        str | None, Option(metavar="PACK", help="With --terms, the pack for a new workspace.")
    ] = None,
    dry_run: Annotated[bool, Option("--dry-run", help="Print the requests; send none.")] = False,
    as_json: p.Json = False,
    **options: Any,
) -> None:
    """Ask a language model for triplets about the concepts."""
    exit_if_unfinished(_run("generate", locals()))


@app.command()
def predict(workspace: p.Workspace, model: p.Model = None, as_json: p.Json = False) -> None:
    """Classify pairs on their subgraphs, and reconcile each timeline."""
    _run("predict", locals())


@app.command()
def merge(
    workspace: p.Workspace,
    neo4j: Annotated[str, p.NEO4J],
    primekg: Annotated[
        str | None, Option(help="'used', for the neighbourhoods in use (the default), or 'all'.")
    ] = None,
    as_json: p.Json = False,
) -> None:
    """Merge the curated, generated and patient graphs in Neo4j."""
    _run("merge", locals())


@app.command()
def export(
    workspace: p.Workspace,
    output: p.Output,
    format: Annotated[str, Option(help=f"{', '.join(FORMATS)}.")] = "pyg",
    neo4j: Annotated[
        str | None, Option(metavar="URI", help="Read the graphs from this database.")
    ] = None,
    folds: Annotated[
        int | None, Option(help="Draft the patient graphs out of fold, for training.")
    ] = None,
    max_edges: Annotated[int, Option(help="The cap on a subgraph's size.")] = MAX_EDGES,
    links: Annotated[
        str | None, Option(help="For brat, i2b2 and anafora: 'gold' or 'predicted'.")
    ] = None,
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
@p.taking(TrainingOptions)
def train(
    workspace: p.Workspace,
    output: p.Output,
    system: Annotated[str, p.SYSTEM] = "gnn",
    unlabelled: Annotated[
        Path | None, Option(help="Notes on which the classic systems first teach the encoder.")
    ] = None,
    as_json: p.Json = False,
    **options: Any,
) -> None:
    """Train a model on the workspace's gold links."""
    _run("train", locals())


@app.command()
@p.taking(TrainingOptions)
def evaluate(
    workspace: p.Workspace,
    model: p.Model = None,
    output: Annotated[
        Path | None, Option("--output", "-o", help="Write a page with plots.")
    ] = None,
    ablate: Annotated[bool, Option("--ablate", help="Train with and without each source.")] = False,
    train: Annotated[
        Path | None, Option(help="For --ablate, a workspace to train on. Default: cross-validate.")
    ] = None,
    system: Annotated[str | None, p.SYSTEM] = None,
    seeds: Annotated[int, Option(help="For --ablate, how many.")] = 3,
    as_json: p.Json = False,
    **options: Any,
) -> None:
    """Score a model on the workspace's gold, or find what each source adds."""
    show_scores(kgbuild.evaluate(**_arguments(locals())), as_json)


@app.command()
def explain(
    note: Annotated[str, Argument(help="The note's id.")],
    source: Annotated[str, Argument(help="The id of one of its mentions.")],
    target: Annotated[str, Argument(help="The id of another.")],
    workspace: p.Workspace,
    model: p.Model = None,
    as_json: p.Json = False,
) -> None:
    """Show why a pair gets its label: the sentences, edges and words."""
    show_explanation(kgbuild.explain(workspace, note, source, target, model), as_json)


@app.command()
def view(workspace: p.Workspace, output: p.Output, as_json: p.Json = False) -> None:
    """Write timeline pages that open offline."""
    _run("view", locals())


@app.command()
def query(
    first: Annotated[str, Argument(help="A name or a CUI, or several with | between.")],
    second: Annotated[str, Argument(help="The same, for what came after.")],
    workspace: p.Workspace,
    within: Annotated[int | None, Option(metavar="DAYS", help="The longest gap.")] = None,
    as_of: Annotated[str | None, Option(metavar="DATE", help="Hide later notes and rows.")] = None,
    table: Annotated[
        list[Path] | None, Option(help="Dated rows of tests or drugs. Repeat it.")
    ] = None,
    date_order: Annotated[str | None, p.DATE_ORDER] = None,
    output: Annotated[
        Path | None, Option("--output", "-o", help="Write all patients as CSV.")
    ] = None,
    as_json: p.Json = False,
) -> None:
    """Find who had one thing within so many days before another."""
    arguments = _arguments(locals())
    from kgbuild.pipeline.using import query_rows

    show_cohort(query_rows(**arguments), as_json)


@app.command()
def forget(
    patient: Annotated[str, Argument(help="The patient's id.")],
    workspace: p.Workspace,
    neo4j: Annotated[
        str | None,
        Option(metavar="URI", help="In place of those that the workspace was merged into."),
    ] = None,
    as_json: p.Json = False,
) -> None:
    """Remove a patient from the workspace, its caches and Neo4j."""
    _run("forget", locals())


@app.command()
def status(workspace: p.Workspace, as_json: p.Json = False) -> None:
    """Show what is done, stale or dropped, and what each source covers."""
    _run("status", locals())

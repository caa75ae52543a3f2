"""Generation of a Python script that reproduces a study. Values are quoted with `repr`."""

from collections.abc import Iterator

from kinfold.annotation.enrichment import Background, list_reported_attributes
from kinfold.evolution.result import SETTINGS
from kinfold.model.series import Series
from kinfold.visualization.style import Style
from kinfold.workspace.contents import (
    COLOR_REFERENCE,
    EXPLORE,
    HIERARCHY,
    LEFT,
    LOCAL,
    RIGHT,
    CheckResult,
    Run,
    Settings,
    Study,
)

WORKSPACE_FILE = "workspace.kinfold"
_MAX_LINE_LENGTH = 88
_VARIABLE_NAMES = {EXPLORE: "detection", LEFT: "left", RIGHT: "right", HIERARCHY: "hierarchy"}


def format_reproduction_script(
    name: str, study: Study, background: Background = "annotated"
) -> str:
    """Format the script. Without a source file, it loads study `name` from a saved workspace."""
    statements = [*_format_read_statements(name, study), *_format_analysis_statements(study)]
    if EXPLORE in study.detections:
        statements += _format_table_statements(study, background)
        statements += _format_figure_statements(study)
    return "\n".join(["import kinfold", "", *statements]) + "\n"


def _format_read_statements(name: str, study: Study) -> Iterator[str]:
    data = study.data
    if study.applied_filters and (parent := study.parent) and parent.origin:
        yield from _format_read_statements(name, parent)
        arguments = ["data", repr(list(study.applied_filters))]
        if EXPLORE in parent.detections:
            yield from _format_detect_statements("unfiltered", parent, EXPLORE)
            arguments.append("unfiltered")
        yield _format_call("data", "apply_filters", *arguments, keywords={})
    elif study.origin:
        files, options = study.origin
        reader = "read_series" if isinstance(data, Series) else "read_dataset"
        source = files[0] if len(files) == 1 else list(files)
        yield _format_call("data", reader, repr(source), keywords=options)
    else:
        yield "# This data was not read from a file: save the workspace on the Data page."
        yield f"data = kinfold.open_workspace({WORKSPACE_FILE!r}).studies[{name!r}].data"
    hashed_data = data if isinstance(data, Series) else data.network
    yield f"assert {_format_data_expression(study)}.digest.startswith({hashed_data.digest[:16]!r})"


def _format_detect_statements(variable: str, study: Study, name: str) -> Iterator[str]:
    detection = study.detections[name]
    method = repr(detection.method)
    yield _format_call(variable, "detect", "data.network", method, keywords=detection.parameters)
    if name == EXPLORE and study.edits:
        edits = repr(list(study.edits))
        yield _format_call(variable, "edit_communities", variable, edits, keywords={})


def _format_table_statements(study: Study, background: Background) -> Iterator[str]:
    arguments = ("data.network", _VARIABLE_NAMES[EXPLORE])
    yield _format_call("community_table", "community_table", *arguments, keywords={})
    yield _format_call("node_table", "compute_node_table", *arguments, keywords={})
    yield _format_call("edge_table", "compute_edge_table", *arguments, keywords={})
    yield _format_call("statistics", "compute_statistics", "data.network", keywords={})
    if attributes := list_reported_attributes(study.data.network):
        yield "enrichment = {}"
    for attribute, has_terms in attributes.items():
        yield _format_call(
            f"enrichment[{attribute!r}]",
            "compute_enrichment" if has_terms else "compute_effect_sizes",
            *arguments,
            repr(attribute),
            keywords={"background": background} if has_terms else {},
        )


def _format_figure_statements(study: Study) -> Iterator[str]:
    if not (study.style or study.filters):
        return
    variable = _VARIABLE_NAMES[EXPLORE]
    arguments = ["data.network", variable]
    if study.filters:
        filters = repr(list(study.filters))
        data = "data.network" if isinstance(study.data, Series) else "data"
        yield _format_call("masks", "compute_filter_masks", data, filters, variable, keywords={})
        arguments.append("masks=masks")
    style = Style.from_dict(study.style).to_dict()  # validated, because its keys become code
    yield _format_call("figure", "plot_network", *arguments, keywords=style)
    yield 'figure.save("figure.pdf")'


def _format_analysis_statements(study: Study) -> Iterator[str]:
    for number, name in enumerate(study.detections, 1):
        if name == COLOR_REFERENCE:
            continue
        if name == LOCAL:
            parameters = study.detections[name].parameters
            keywords = {key: parameters.get(key) for key in ("nodes", "method", "alpha")}
            yield _format_call("local", "find_local_community", "data.network", keywords=keywords)
            continue
        variable = _VARIABLE_NAMES.get(name, f"detection_{number}")
        yield from _format_detect_statements(variable, study, name)
        if name == HIERARCHY and study.cut:
            yield f"cut = kinfold.recut({variable}, {study.cut!r})"
    for name, check_result in study.trials.items():
        yield from _format_check_statements(name, check_result)
    if study.clustering is not None:
        yield _format_call(
            "clustering", "cluster", _format_data_expression(study), keywords=study.clustering
        )
    if run := study.evolution:
        method = repr(run.evolution.communities.method)
        yield _format_call(
            "evolution", "evolve", "data.temporal", method, keywords=_build_evolve_keywords(run)
        )
        if study.intervention is not None:
            yield _format_call(
                "intervention", "intervene", "evolution", keywords=study.intervention
            )


def _format_check_statements(name: str, check_result: CheckResult) -> Iterator[str]:
    methods = (
        [repr(list(check_result.methods))] if name == "compare" else map(repr, check_result.methods)
    )
    if name == "confidence":
        yield _format_call(
            "rerun", "detect", "data.network", *methods, keywords=check_result.keywords
        )
        yield _format_call(name, name, "rerun", keywords={})
    else:
        yield _format_call(name, name, "data.network", *methods, keywords=check_result.keywords)


def _format_data_expression(study: Study) -> str:
    return "data" if isinstance(study.data, Series) else "data.network"


def _build_evolve_keywords(run: Run) -> Settings:
    reserved_names = {parameter.name for parameter in SETTINGS}
    method_parameters = run.evolution.communities.parameters.items()
    return {
        "method_" * (name in reserved_names) + name: value for name, value in method_parameters
    } | run.settings


def _format_call(variable: str, function: str, *arguments: str, keywords: Settings) -> str:
    """Format an assignment from a `kinfold` call, wrapped at `_MAX_LINE_LENGTH`."""
    formatted_arguments = [
        *arguments,
        *(f"{name}={value!r}" for name, value in keywords.items() if value is not None),
    ]
    prefix = f"{variable} = kinfold.{function}("
    if len(line := f"{prefix}{', '.join(formatted_arguments)})") <= _MAX_LINE_LENGTH:
        return line
    lines = ["   "]
    for argument in formatted_arguments:
        if lines[-1].strip() and len(lines[-1]) + len(argument) + 2 > _MAX_LINE_LENGTH:
            lines.append("   ")
        lines[-1] += f" {argument},"
    return "\n".join([prefix, *lines, ")"])

"""Run the example notebooks. They are plain Python, so no kernel is needed."""

import ast
import json
from pathlib import Path

import pytest

NOTEBOOKS = sorted((Path(__file__).parent.parent / "examples").glob("*.ipynb"))


def render_value(value):
    """Return the MIME types that IPython would display for `value`."""
    if hasattr(value, "_repr_mimebundle_"):
        return set(value._repr_mimebundle_())
    methods = {"text/html": "_repr_html_", "image/png": "_repr_png_"}
    return {mime for mime, name in methods.items() if getattr(value, name, lambda: None)()}


@pytest.mark.parametrize("path", NOTEBOOKS, ids=lambda path: path.stem)
def test_notebook_is_stored_without_outputs_and_displays_results(path, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    mime_types = set()
    namespace = {"display": lambda value: mime_types.update(render_value(value))}
    for cell in json.loads(path.read_text("utf-8"))["cells"]:
        if cell["cell_type"] == "code":
            assert (cell["outputs"], cell["execution_count"]) == ([], None)
            *statements, last = map(ast.unparse, ast.parse("".join(cell["source"])).body)
            is_expression = isinstance(ast.parse(last).body[0], ast.Expr)
            exec("\n".join([*statements, f"display({last})" if is_expression else last]), namespace)
    assert "text/html" in mime_types and mime_types & {"image/png", "image/svg+xml"}

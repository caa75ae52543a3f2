"""The `_repr_html_` of every result type."""


def format_html(result: object) -> str:
    """Return the summary that a notebook shows. Assign it to a class as `_repr_html_`."""
    from kinfold.notebook.summaries import summarize_result

    return summarize_result(result).to_html()

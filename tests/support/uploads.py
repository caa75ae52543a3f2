"""Builders for in-memory files, and converters from networks to comparable values."""

import zipfile
from io import BytesIO

import xlsxwriter

from kinfold.io.files import Upload
from kinfold.io.reading import read_dataset


def make_upload(content, name="file"):
    return Upload(name, content.encode() if isinstance(content, str) else content)


def parse_dataset(content, **options):
    return read_dataset(make_upload(content), **options)


def parse_network(content, **options):
    return parse_dataset(content, **options).network


def get_edge_weights(network):
    """Return {"a-b": weight}, or {"a>b": weight} if the network is directed."""
    separator, ids = ">" if network.directed else "-", network.nodes
    edges = zip(*network.edges, strict=True)
    return {f"{ids[source]}{separator}{ids[target]}": weight for source, target, weight in edges}


def list_interactions(temporal):
    ids, (sources, targets, _) = temporal.network.nodes, temporal.interactions
    rows = zip(sources, targets, temporal.times, strict=True)
    return sorted((ids[source], ids[target], time) for source, target, time in rows)


def join_notes(network):
    return " ".join(network.notes)


def build_workbook(**sheets):
    stream = BytesIO()
    with xlsxwriter.Workbook(
        stream, {"default_date_format": "dd/mm/yy", "in_memory": True}
    ) as workbook:
        for name, rows in sheets.items():
            sheet = workbook.add_worksheet(name)
            for index, row in enumerate(rows):
                sheet.write_row(index, 0, row)
    return stream.getvalue()


def build_zip(files):
    stream = BytesIO()
    with zipfile.ZipFile(stream, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(zipfile.ZipInfo(name), content, zipfile.ZIP_DEFLATED)
    return stream.getvalue()

"""Separate the data files of an archive from documentation and other forms of the same network."""

import re
from pathlib import PurePosixPath

# "meta." and "ent." are KONECT's metadata files.
_METADATA_NAME = re.compile(
    r"(?:^|/)(?:__macosx|\.(?!\.?/)|meta\.|ent\.)"
    r"|(?<![a-z])(?:read[ _-]?me|licen[cs]e|copying|changelog|codebook)[^/]*$"
    r"|(?:^|/)(?:thumbs\.db|desktop\.ini|datapackage\.json)$"
    r"|\.(?:md|rst|pdf|docx?|rtf|html?|tex|bib|cff|png|jpe?g|gif|svg|eps|py|r|m|sh|ipynb|ya?ml)$"
)
# In order of preference: the first formats hold the most information.
_GRAPH_SUFFIXES = (".gexf", ".graphml", ".gml", ".paj", ".net", ".cyjs", ".dl", ".mtx", ".sif")
_EXPORT_SUFFIXES = (*_GRAPH_SUFFIXES, ".xlsx", ".csv", ".tsv", ".edges", ".json", ".txt")
_PAJEK_SECTIONS = {".clu": "*Partition", ".vec": "*Vector"}
_STOP_WORDS = re.compile(rb"(?<= )(?:the|of|and|is|in|to|for|by|from|are|this|with)(?= )")
_COMPRESSION_SUFFIX = re.compile(r"\.(?:gz|bz2|xz)$")


def is_data_file(name: str) -> bool:
    return not name.endswith("/") and not _METADATA_NAME.search(name.lower())


def select_members(members: dict[str, bytes]) -> dict[str, bytes]:
    """Return the data files. Pajek partitions and vectors are appended to their network."""
    paths = {name: PurePosixPath(_COMPRESSION_SUFFIX.sub("", name.lower())) for name in members}
    selected = {name: data for name, data in members.items() if not _is_prose(data)} or members
    graph_paths = {paths[name] for name in selected if paths[name].suffix in _GRAPH_SUFFIXES}
    selected = {
        name: data
        for name, data in selected.items()
        if not _is_companion(paths[name], data, graph_paths)
    }
    pajek_networks = [name for name in selected if paths[name].suffix == ".net"]
    for name, path in paths.items():
        if len(pajek_networks) == 1 and path.suffix in _PAJEK_SECTIONS and name in selected:
            heading = f"\n{_PAJEK_SECTIONS[path.suffix]} {PurePosixPath(name).stem}\n"
            selected[pajek_networks[0]] += heading.encode(errors="replace") + selected.pop(name)
    return selected


def _is_prose(data: bytes) -> bool:
    text = re.sub(rb"(?m)^[#%].*", b"", data[:20_000])
    word_count = len(re.findall(rb"[^\s,;]+", text))
    stop_words = _STOP_WORDS.findall(text)
    delimiter_counts = {len(re.findall(rb"[,;\t]", line)) for line in text.splitlines()[:-1]}
    has_rows = len(delimiter_counts) == 1 and delimiter_counts != {0} and text.count(b"\n") > 2
    is_markup = text.lstrip().startswith((b"<", b"{", b"[", b"*")) or b'"\n' in text
    return (
        len(set(stop_words)) >= 3
        and len(stop_words) > word_count / 10
        and not (has_rows or is_markup)
    )


def _is_companion(path: PurePosixPath, data: bytes, graph_paths: set[PurePosixPath]) -> bool:
    """Whether the file is another export of a graph file, or auxiliary data of a matrix."""
    if path.suffix not in _EXPORT_SUFFIXES:
        return False
    preferred_suffixes = _GRAPH_SUFFIXES[: _EXPORT_SUFFIXES.index(path.suffix)]
    if any(path.with_suffix(suffix) in graph_paths for suffix in preferred_suffixes):
        return True
    # SuiteSparse stores coordinates and names beside NAME.mtx, as NAME_coord.mtx and NAME_*.txt.
    prefixes = (path.name[: match.start()] for match in re.finditer(r"(?<=.)_", path.name))
    is_auxiliary = path.suffix == ".txt" or b" array " in data[:40] or "_coord" in path.name
    return is_auxiliary and any(
        path.with_name(f"{prefix}.mtx") in graph_paths for prefix in prefixes
    )

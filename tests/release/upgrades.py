"""The upgrade steps of CHANGELOG.md, applied to the examples of release 0.1.0."""

import re

# Each step is a pattern, and the replacement that asks for the former default.
UPGRADE_STEPS = [
    (
        r"^(kinfold (?:evolve|intervene) \S+)(?!.*(?:--method|--k|--preset) )(?= |$)",
        r"\1 --method cpm",
    ),
    (r"^(kinfold detect \S+)(?!.*--method )(?= |$)", r"\1 --method crj-lpa-plus"),
    (r'(evolve\(kinfold.read_temporal\("\w+"\)), window', r'\1, "cpm", window'),
    (r'(intervene\(kinfold.read_temporal\("\w+"\)), target', r'\1, method="cpm", target'),
    (r"\bdetect\(graph, ", "detect(nx.relabel_nodes(graph, str), "),
]
# Values that the changelog lists as corrected. Their keys must still exist.
CORRECTED_INTERVENTION_KEYS = {
    *("change", "next if left alone", "next if steered", "next level", "left alone", "steered"),
    *("chance low", "chance high", "observed", "action", "Markov", "classifier chain"),
}
CORRECTED_CHECKS = (".stdout.checks[0].answer", ".stdout.checks[1].answer")


def apply_upgrade_steps(source):
    for pattern, replacement in UPGRADE_STEPS:
        source = re.sub(pattern, replacement, source)
    return source


def is_corrected(source, path):
    keys = set(re.split(r"[.\[]", path))
    if source.startswith("kinfold intervene mail.csv") and path in CORRECTED_CHECKS:
        return True
    return "intervene" in source and not keys.isdisjoint(CORRECTED_INTERVENTION_KEYS)


def find_row_key(table):
    """Return the column that identifies a row of a ranked table: `today` or the leaderboard."""
    if isinstance(table, dict) and {"community", "now"} <= table.keys():
        return "community"
    is_leaderboard = isinstance(table, dict) and {"ami", "stability"} <= table.keys()
    return "stability" if is_leaderboard else None

"""Conversion of workspaces in earlier formats. Format 2 only adds to the tables of format 1."""

import re
from dataclasses import replace

from kinfold.workspace.contents import DATA, Workspace

# Format 1 scoped a key to a dataset as in `hierarchy.DIGEST.method` or `evolution.member-DIGEST`.
_SCOPED_KEY_PATTERN = re.compile(r"(\w+(?:\.\w+(?=-))?)[.-]([0-9a-f]{8,})(\..+|-.+|)")


def migrate_version_1(workspace: Workspace) -> Workspace:
    """Remove the digests from setting keys, and drop the settings of data that is not saved."""
    digest_ranks = {
        part.digest[:8]: name == DATA
        for name, study in sorted(workspace.studies.items(), key=lambda pair: pair[0] == DATA)
        for part in (study.data.network, getattr(study.data, "temporal", None))
        if part
    }
    settings, scoped_settings = {}, []
    for key, value in workspace.settings.items():
        if not (match := _SCOPED_KEY_PATTERN.fullmatch(key)):
            settings[key] = value
        # A suffix with "-" marks a cut or a k, which the study stores too.
        elif match[2][:8] in digest_ranks and not match[3].startswith("-"):
            scoped_settings.append((digest_ranks[match[2][:8]], match[1] + match[3], value))
    for _, key, value in sorted(scoped_settings, key=lambda entry: entry[0]):
        settings[key] = value
    return replace(workspace, settings=settings)

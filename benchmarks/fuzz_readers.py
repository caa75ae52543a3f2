"""Mutate valid files and report every exception other than InputError. Not part of CI.

Usage: python -m benchmarks.fuzz_readers [--seconds N] [--seed N] [--records] [FILE ...]
"""

import argparse
import random
import re
import sys
import time
import traceback
from itertools import cycle
from pathlib import Path

import kinfold
from kinfold.io.options import ANALYSIS_CHOICES
from kinfold.io.reading import read_preview

INPUT_DIRECTORY = Path(__file__).parents[1] / "tests" / "inputs"
SEED_FILES = {
    "times.net": '*Vertices 3 1\n3 "c" [2-*]\n*Edges :1 "x"\n1 2 1 [1-3,6]\n*Matrix :2\n1 0\n',
    "matrix.dl": "dl n=2 nm=2\nlabels:\na,b\ndata:\n0 2 2 0\n0 1 1 0\n",
    "modes.dl": "dl nr=2 nc=3 format=nodelist2\nrow labels embedded\ndata:\na 1 2\nb 3\n",
    "out.dynamic": "% sym dynamic\n1 2 +1 1\n2 3 +1 2\n2 1 -1 4\n",
    "spells.gexf": '<gexf><graph timeformat="integer" start="1"><node id="a" start="2"/><edge '
    'source="a" target="b"><spells><spell endopen="4"/></spells></edge></graph></gexf>',
    "groups.graphml": '<graphml><graph><node id="g" yfiles.foldertype="group"><graph>'
    '<node id="a"/></graph></node><edge source="a" target="b"/></graph></graphml>',
}
RECORD_FILES = {
    "scopus.csv": "Authors,Author(s) ID,Title,Year,Cited by,Author Keywords,References,EID\n"
    '"Ash A., Elm E.",1;2;,T1,2019,3,oak; elm,"Fir, F., Roots (2001) J, 1, pp. 2-3; Yew, Y., '
    'Bark (2002)",e1\n"Ash A.; Fir F.",1; 3,T2,2020,,oak; fir,"Yew, Y., Bark (2002)",e2\n',
    "wos.txt": "FN Clarivate\nVR 1.0\n"
    + "PT J\nAU Ash, A\n   Elm, E\nTI T1\nDE oak; elm\nOI Ash, A/0000-0001\nCR Fir F, 2001, J, "
    "DOI 10.1/a\n   Yew Y, 2002, K\nTC 3\nPY 2019\nUT W1\nER\n\nEF\n",
    "wos.tsv": "PT\tAU\tTI\tDE\tCR\tPY\tTC\nJ\tAsh, A; Elm, E\tT1\toak; elm\tF, 2001; Y, 2002\t"
    "2019\t3\nJ\tAsh, A\tT2\toak\tF, 2001\t2020\t0\n",
    "works.json": '{"results": [{"id": "https://openalex.org/W1", "publication_year": 2019, '
    '"cited_by_count": 3, "authorships": [{"author": {"id": "A1", "display_name": "Ash"}}, '
    '{"author": {"id": "A2", "display_name": "Elm"}}], "referenced_works": ["W8", "W9"]}]}',
    "works.csv": "Title,Author,Year,Citation count,Author IDs\nT1,Ash|Elm,2019,3,A1|A2\n",
    "export.ris": "TY  - JOUR\nAU  - Ash, A\nAU  - Elm, E\nKW  - oak\nKW  - elm\n"
    "PY  - 2019\nER  - \n",
}
TABLE_FILES = {
    "papers.csv": "title,authors,tags,date\nT1,Ash; Elm; Fir,\"['a', 'b']\",2020-01-31\n"
    "T2,ash; Elm,\"['b', 'c']\",2021-02-01\nT3,Elm; Fir,[],\n",
    "boards.csv": "person,company,start,end\nAsh,X,2001,2005\nElm,X,2003,\nAsh,Y,2002,2003\n",
}
ANALYSES = [{"analysis": analysis} for analysis in ANALYSIS_CHOICES.values()]
CONSTRUCTIONS = [
    {},
    {"co_occurrence": 2},
    {"co_occurrence": [2, 3], "weighting": "jaccard", "min_occurrences": 2},
    {"co_occurrence": "all", "list_separator": "hashtags"},
    {"co_occurrence": 2, "merge_variants": True, "weighting": "fractional"},
    {"source": 1, "target": 2, "two_mode": True},
    {"project": "source", "weighting": "cosine"},
    {"project": "target"},
]
OPTIONS = dict.fromkeys(RECORD_FILES, ANALYSES) | dict.fromkeys(TABLE_FILES, CONSTRUCTIONS)
TOKENS = [b"", b"0", b"-1", b"1e999", b"nan", b"9" * 30, b"null", b"[]", b"{}", b"\xff", b"NA"]
TOKENS += [bytes([code]) for code in b'\n\t ,;|#"*:[]!']


def mutate_file(data: bytes, rng: random.Random) -> bytes:
    tokens = re.findall(rb"(?s)\w+|.", data)
    for _ in range(rng.randint(1, 4)):
        start = rng.randrange(len(tokens))
        tokens[start : start + rng.choice([0, 1, 1, 1, 5])] = [
            rng.choice(rng.choice([TOKENS, tokens]))
        ]
    return b"".join(tokens)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="*", type=Path)
    parser.add_argument("--seconds", type=float, default=60)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--records", action="store_true", help="fuzz only the record parsers")
    arguments = parser.parse_args()
    files = {
        name: text.encode() for name, text in (SEED_FILES | RECORD_FILES | TABLE_FILES).items()
    }
    files |= {path.name: path.read_bytes() for path in arguments.files or INPUT_DIRECTORY.iterdir()}
    if arguments.records:
        files = {name: files[name] for name in OPTIONS}
    rng, deadline = random.Random(arguments.seed), time.monotonic() + arguments.seconds
    failures, run_count = set(), 0
    for name, data in cycle(sorted(files.items())):
        if time.monotonic() > deadline:
            break
        run_count += 1
        mutated = mutate_file(data, rng)
        upload, options = kinfold.Upload(name, mutated), rng.choice(OPTIONS.get(name, [{}]))
        try:
            read_preview(upload, **options)
            kinfold.read_dataset(upload, **options)
        except kinfold.InputError:
            pass
        except Exception as error:
            frames = traceback.extract_tb(error.__traceback__)
            frame = [frame for frame in frames if "kinfold" in frame.filename][-1]
            if (location := f"{frame.filename}:{frame.lineno}") not in failures:
                failures.add(location)
                print(f"{location}: {error!r}\n  {options} {mutated[:300]!r}")
    print(f"{run_count:,} inputs, {len(failures)} distinct failures")
    return bool(failures)


if __name__ == "__main__":
    sys.exit(main())

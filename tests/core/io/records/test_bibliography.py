"""The same three synthetic publications in every export format."""

import json

import pytest

from kinfold import InputError, Upload, read_dataset
from support.uploads import build_workbook, join_notes

SCOPUS_HEADER = "Authors,Author(s) ID,Title,Year,Cited by,Author Keywords,References,EID\n"
OAK = "Oak, O., On trees (2001) J. Trees, 1 (2), pp. 5-9"
YEW = "Yew, Y., Box, B., (2002) A Book of Hedges, , Leaf Press"
SCOPUS_ROWS = [
    f'"Ash A., Elm E., Jr., Fir F.",1;2;3;,P1,2019,5,graphs; Clustering,"{OAK}; {YEW}",e1\n',
    '"Ash A.B., Elm E., Jr.",1;2;,P2,2020,2,Graphs; layout,"Oak, O., (2001) J Tr, 1, p. 5",e2\n',
    f'Box B.,4;,P3,2021,,clustering,"{YEW}",e3\n',
]
SCOPUS_2023 = (
    "Authors,Author full names,Author(s) ID,Title,Year,Author Keywords,References,EID\n"
    'Ash A.; Elm E.; Fir F.,"Ash, Al (1); Elm, Ed (2); Fir, Fy (3)",1; 2; 3,P1,2019,graphs; '
    'clustering,"Oak O., On trees, J. Trees, 1, 2, pp. 5-9, (2001); Yew Y.; Box B., Hedges, '
    '(2002)",e1\nAsh A.; Elm E.,"Ash, A. (1); Elm, Ed (2)",1; 2,P2,2020,graphs; layout,"Oak O., '
    'J Tr, 1, pp. 5-9, (2001)",e2\n'
    'Box B.,"Box, Bo (4)",4,P3,2021,clustering,"Yew Y., Box B., Hedges, (2002)",e3\n'
)
PUBLICATIONS = [
    (["Ash, A", "Elm, E", "Fir, F"], ["graphs", "clustering"], [1, 2]),
    (["Ash, A", "Elm, E"], ["Graphs", "layout"], [1]),
    (["Box, B"], ["clustering"], [2]),
]
WOS_ROWS = [
    {
        "PT": ["J"],
        "AU": authors,
        "TI": [f'"P{index}" revisited'],
        "DE": ["; ".join(keywords)],
        "CR": [f"Oak O, 200{ref}, TREES, V1{f', DOI 10.1/{ref}' * (index == 0)}" for ref in refs],
        "PY": [str(2019 + index)],
        "UT": [f"WOS:{index}"],
    }
    for index, (authors, keywords, refs) in enumerate(PUBLICATIONS)
]
WOS_TAGGED = "FN Synthetic\nVR 1.0\n" + "".join(
    "".join(f"{tag} {'\n   '.join(lines)}\n" for tag, lines in row.items()) + "ER\n\n"
    for row in WOS_ROWS
)
WOS_CELLS = [list(WOS_ROWS[0]), *(["; ".join(lines) for lines in row.values()] for row in WOS_ROWS)]
WOS_NAMES = "Publication Type|Authors|Article Title|Author Keywords|Cited References|"
WOS_NAMES += "Publication Year|UT (Unique WOS ID)"
WORKS = [
    {
        "id": f"https://openalex.org/W{index}",
        "title": f"P{index}",
        "publication_year": 2019 + index,
        "authorships": [
            {"author": {"id": f"https://openalex.org/A{ord(name[0])}", "display_name": name}}
            for name in authors
        ],
        "keywords": [{"display_name": keyword} for keyword in keywords],
        "referenced_works": [f"https://openalex.org/W9{ref}" for ref in refs],
    }
    for index, (authors, keywords, refs) in enumerate(PUBLICATIONS)
]
OPENALEX_CSV = (
    "id,publication_year,authorships.author.display_name,keywords.display_name,referenced_works\n"
) + "".join(
    f'W{index},{2019 + index},"{"|".join(authors)}",{"|".join(keywords)},'
    f"{'|'.join(f'W9{ref}' for ref in refs)}\n"
    for index, (authors, keywords, refs) in enumerate(PUBLICATIONS)
)
RIS = "".join(
    f"TY  - JOUR\nTI  - P{index}\nPY  - {2019 + index}///\n"
    + "".join(f"AU  - {name}\n" for name in authors * 2)
    + "".join(f"KW  - {keyword}\n" for keyword in keywords)
    + "ER  - \n\n"
    for index, (authors, keywords, _) in enumerate(PUBLICATIONS)
)
EXPORTS = {
    "scopus": (SCOPUS_HEADER + "".join(SCOPUS_ROWS)).encode("utf-8-sig"),
    "scopus 2023": SCOPUS_2023.encode(),
    "wos tagged": WOS_TAGGED.encode("utf-8-sig"),
    "wos tab": "\r\n".join(map("\t".join, WOS_CELLS)).encode("utf-16"),
    "wos workbook": build_workbook(savedrecs=[WOS_NAMES.split("|"), *WOS_CELLS[1:]]),
    "openalex response": json.dumps({"meta": {}, "results": WORKS}).encode(),
    "openalex lines": "\n".join(map(json.dumps, WORKS)).encode(),
    "openalex csv": OPENALEX_CSV.encode(),
    "openalex display names": (
        "Work ID,Year,Author,Keyword,Cites\n" + OPENALEX_CSV.partition("\n")[2]
    ).encode(),
    "ris": RIS.replace("\n", "\r\n").encode("utf-8-sig"),
}
# Node count, edge count, total weight and interaction years.
EXPECTED = {
    None: (4, 3, 4, [2019, 2019, 2019, 2020]),
    "keywords": (3, 2, 2, [2019, 2020]),
    "co-citation": (2, 1, 1, [2019]),
    "coupling": (3, 2, 2, [2020, 2021]),
}


def test_openalex_default_columns_give_co_authorship():
    text = "Title,Author,Year,Citation count,Open access\nA,Ann|Bo,2020,3,x\nB,Bo|Cy,2021,4,x\n"
    dataset = read_dataset(Upload.from_text(text))
    assert dataset.network.attributes["citations"].tolist() == [3, 7, 4]
    assert dataset.preview.roles == {"time": "Year"}


def read_scopus(*rows, **options):
    return read_dataset(Upload.from_text(SCOPUS_HEADER + "\n".join(rows)), **options).network


@pytest.mark.parametrize("export", EXPORTS)
def test_export_gives_every_analysis(export):
    for analysis in list(EXPECTED)[: 2 if export == "ris" else 4]:
        dataset = read_dataset(Upload("export", EXPORTS[export]), analysis=analysis)
        network, years = dataset.network, sorted(dataset.temporal.times)
        assert (network.n_nodes, network.n_edges, network.total_weight, years) == EXPECTED[analysis]
    assert len(dataset.preview.offers) == (2 if export == "ris" else 4)


@pytest.mark.parametrize("export", EXPORTS)
def test_repeated_file_adds_no_weight(export):
    network = read_dataset([Upload(name, EXPORTS[export]) for name in "ab"]).network
    assert network.total_weight == 4
    assert "Skipped 3 duplicate records" in join_notes(network)


def test_overlapping_files_are_one_dataset():
    parts = (SCOPUS_ROWS[:2], SCOPUS_ROWS[1:])
    files = [Upload.from_text(SCOPUS_HEADER + "".join(rows), rows[0][-3:-1]) for rows in parts]
    network = read_dataset(files).network
    assert network.nodes == ("Ash A.", "Box B.", "Elm E., Jr.", "Fir F.")
    assert network.attributes["citations"].tolist() == [7, 0, 7, 5]


def test_authors_with_one_name_and_different_ids_stay_apart():
    network = read_scopus(
        '"Li W., Ash A.",7;1;,P1,2019,,,,e1',
        '"Li W., Ash A.",8;1;,P2,2019,,,,e2',
        "[No author name available],[No author id available],P3,2019,,,,e3",
        "Ash A.,5.72E+10,P4,2019,,,,e4",
    )
    assert network.nodes == ("Ash A.", "Li W. (7)", "Li W. (8)")
    assert network.attributes["occurrences"].tolist() == [3, 1, 1]


def test_any_list_column_of_an_export_can_be_linked():
    dataset = read_dataset(Upload("export", EXPORTS["ris"]), co_occurrence="AU")
    assert (dataset.network.total_weight, dataset.network.n_nodes) == (4, 4)


@pytest.mark.parametrize(
    ("contents", "options", "message"),
    [
        ([EXPORTS["ris"]], {"analysis": "coupling"}, "has no references.*'keywords'"),
        ([EXPORTS["ris"], EXPORTS["scopus"]], {}, "exports of RIS and Scopus"),
        ([EXPORTS["ris"][:-20]], {}, "truncated"),
        ([EXPORTS["openalex response"][:-20]], {}, "truncated"),
    ],
)
def test_unusable_export_is_rejected_with_its_cause(contents, options, message):
    with pytest.raises(InputError, match=message):
        read_dataset([Upload(str(index), data) for index, data in enumerate(contents)], **options)

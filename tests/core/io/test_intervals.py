from datetime import UTC, datetime
from zoneinfo import ZoneInfo

import numpy as np
import pyarrow as pa
import pytest

from kinfold import InputError, read_temporal
from kinfold.io.assembly import ParsedFile, build_dataset
from kinfold.io.column_roles import assign_roles
from kinfold.io.edge_records import EdgeRecords, Spells, build_edge_table
from kinfold.io.edges import build_edge_list
from kinfold.io.errors import AmbiguousInputError
from kinfold.io.options import ReadOptions
from support.uploads import join_notes, make_upload, parse_dataset


def read_text(text, **options):
    return read_temporal(make_upload(text), **options)


def list_intervals(temporal):
    ids, (sources, targets, _) = temporal.network.nodes, temporal.interactions
    ends = temporal.times if temporal.end_times is None else temporal.end_times
    rows = zip(sources, targets, temporal.times, ends, strict=True)
    return sorted((ids[source] + ids[target], start, end) for source, target, start, end in rows)


def to_seconds(text, zone=UTC):
    return datetime.fromisoformat(text).replace(tzinfo=zone).timestamp()


@pytest.mark.parametrize(
    "text",
    [
        "Source,Target,Start,End\na,b,2001,2003\nb,c,2002,2006\n",
        "onset,terminus,tail,head\n2001,2003,a,b\n2002,2006,b,c\n",
        "start,end,who,whom\n2001,2003,a,b\n2002,2006,b,c\n",
        "valid_from,valid_to,node1,node2\n2001,2003,a,b\n2002,2006,b,c\n",
        'source,target,start,end\na,b,"2,001","2,003"\nb,c,"2,002","2,006"\n',
        "source,target,from,to\na,b,2001,2003\nb,c,2002,2006\n",
        "start_year,end_year,start_station,end_station\n2001,2003,a,b\n2002,2006,b,c\n",
        'Source,Target,timeset\na,b,"<[2001.0, 2003.0]>"\nb,c,"<[2002.0, 2006.0]>"\n',
    ],
)
def test_read_temporal_finds_interval_columns(text):
    temporal = read_text(text)
    assert list_intervals(temporal) == [("ab", 2001, 2003), ("bc", 2002, 2006)]
    assert (temporal.network.total_weight, temporal.network.edge_attributes.empty) == (2, True)


@pytest.mark.parametrize("header", ["user_id,movie_id", "who,whom"])
@pytest.mark.parametrize("offset", [0, 2000])
def test_start_and_end_after_numeric_ids_are_times(header, offset):
    temporal = read_text(f"{header},start,end\n1,7,{offset},{offset + 2}\n2,8,{offset + 1},\n")
    assert list_intervals(temporal) == [("17", offset, offset + 2), ("28", offset + 1, offset + 2)]


def test_start_and_end_can_be_the_endpoints():
    dataset = parse_dataset("start,end,weight,kind\n1,2,5,x\n2,3,6,y\n")
    assert (dataset.network.nodes, dataset.temporal) == (("1", "2", "3"), None)


def test_options_set_and_disable_the_end_column():
    temporal = read_text("from,to,x,y\na,b,1,4\n", time="x", end_time="y")
    assert list_intervals(temporal) == [("ab", 1, 4)]
    assert read_text("from,to,start,end\na,b,1,4\n", end_time="none").end_times is None
    with pytest.raises(InputError, match="requires a start column"):
        read_text("from,to,y\na,b,4\n", end_time="y")


@pytest.mark.parametrize("open_end", ["", "NA", "present", "Inf", "9999"])
def test_open_bounds_extend_to_the_first_and_last_time(open_end):
    temporal = read_text(
        f"source,target,start,end\na,b,2001,2006\nb,c,2002,{open_end}\nc,d,,2003\nd,e,,\n"
    )
    assert list_intervals(temporal) == [("ab", 2001, 2006), ("bc", 2002, 2006), ("cd", 2001, 2003)]


def test_edges_without_any_end_last_until_the_last_start():
    temporal = read_text("source,target,start,end\na,b,2001,\nb,c,2004,\n")
    assert list_intervals(temporal) == [("ab", 2001, 2004), ("bc", 2004, 2004)]


@pytest.mark.parametrize(
    ("row", "message"),
    [("5,2", "Line 4 has '2' in column 'end', which is before"), ("5,x", "Line 4 has 'x'")],
)
def test_read_temporal_rejects_invalid_end(row, message):
    with pytest.raises(InputError, match=message):
        read_text(f"source,target,start,end\na,b,1,2\nb,c,3,4\nc,d,{row}\n")


def test_stray_cell_among_few_distinct_years_is_an_error():
    with pytest.raises(InputError, match="Line 22 has '#DIV/0!'"):
        read_text("from,to,year\n" + "a,b,2001\nb,c,2002\n" * 10 + "c,d,#DIV/0!\n")


def test_timesets_give_one_interaction_per_spell_and_one_static_weight():
    temporal = read_text(
        'Source,Target,timeset\na,b,"<[1, 2]; [4, Infinity]>"\nb,c,"<[3, 6]>"\nc,d,<empty>\n'
    )
    assert list_intervals(temporal) == [("ab", 1, 2), ("ab", 4, 6), ("bc", 3, 6), ("cd", 1, 6)]
    assert temporal.network.total_weight == 3
    instants = read_text('Source,Target,timeset\na,b,"<[1, 4]>"\nb,c,<[3]>\n')
    assert list_intervals(instants) == [("ab", 1, 1), ("ab", 4, 4), ("bc", 3, 3)]


def test_node_lifetimes_limit_edge_spells():
    records = EdgeRecords(
        build_edge_table({"source": pa.array(["a", "b"]), "target": pa.array(["b", "c"])}),
        node_keys=["a", "b", "c"],
        edge_spells=Spells(np.array([0]), pa.array(["2"]), pa.array(["8"])),
        node_spells=Spells(np.array([1, 1]), pa.array(["1", "6"]), pa.array(["3", None])),
    )
    options = ReadOptions()
    roles = assign_roles(records, options)
    parsed_file = ParsedFile("file", records, roles, build_edge_list(records, roles, options))
    assert list_intervals(build_dataset(parsed_file, options).temporal) == [
        *(("ab", 2, 3), ("ab", 6, 8), ("bc", 1, 3), ("bc", 6, 8))
    ]


@pytest.mark.parametrize(
    "text", ["source,target,time\na,b,9:10:00\nb,c,13:00:30\n", "a,b,9:10 AM\nb,c,1:00:30 pm\n"]
)
def test_times_of_day_are_seconds_since_midnight(text):
    temporal = read_text(text)
    assert (temporal.clock, temporal.times.tolist()) == ("date", [33_000, 46_830])


def test_interval_of_times_of_day_takes_its_date_and_can_pass_midnight():
    temporal = read_text("source,target,date,start,end\na,b,2024-01-31,23:00,01:00\n")
    expected = ("ab", to_seconds("2024-01-31 23:00"), to_seconds("2024-02-01 01:00"))
    assert list_intervals(temporal) == [expected]


@pytest.mark.parametrize(
    ("dates", "sentinel"),
    [
        *[
            (("2020-01-15", "2020-02-15"), sentinel)
            for sentinel in ("9999-12-31", "0001-01-01", "0000-00-00", "1970-01-01", "1899-12-30")
        ],
        (("15/01/2020", "15/02/2020"), "31/12/9999"),
        (("1579046400", "1581724800"), "0"),
        (("20200115", "20200215"), "99991231"),
        (("15 Jan 2020", "15 Feb 2020"), "31 Dec 9999"),
        (("43845", "43876"), "2958465"),
        (("2020-01-15", "2020-02-15"), "1979-12-31 21:00"),
    ],
)
def test_sentinel_dates_leave_the_row_undated(dates, sentinel):
    temporal = read_text(f"from,to,date\na,b,{dates[0]}\nb,c,{dates[1]}\nc,d,{sentinel}\n")
    assert temporal.times.tolist() == [to_seconds("2020-01-15"), to_seconds("2020-02-15")]
    assert temporal.network.n_edges == 3
    assert f"1 placeholder time as missing, such as '{sentinel}'" in join_notes(temporal.network)


@pytest.mark.parametrize("years", [(1970, 1980), (1970, 1990, 2010), (1950, 1970, 2020)])
def test_dates_of_1970_within_the_data_are_kept(years):
    rows = "".join(f"a,b,{year}-01-01\n" for year in years)
    assert len(read_text("from,to,date\n" + rows).times) == len(years)


@pytest.mark.parametrize("suffix", [" Europe/Paris", "[Europe/Paris]", " (Europe/Paris)", ""])
def test_iana_time_zones_follow_daylight_saving_time(suffix):
    times = ["2024-01-31 14:05", "2024-07-31 14:05", "2024-10-27 02:30"]
    rows = "".join(f"a,b,{time}{suffix}\n" for time in times)
    temporal = read_text("from,to,time\n" + rows, time_zone=None if suffix else "Europe/Paris")
    assert temporal.times.tolist() == [to_seconds(time, ZoneInfo("Europe/Paris")) for time in times]


@pytest.mark.parametrize(
    ("abbreviation", "region", "zone"),
    [("IST", "India", "Asia/Kolkata"), ("CST", "China", "Asia/Shanghai")],
)
def test_ambiguous_time_zone_requires_option(abbreviation, region, zone):
    text = f"from,to,time\na,b,2024-01-31 14:05 {abbreviation}\nb,c,2024-01-31 14:05 UTC\n"
    with pytest.raises(AmbiguousInputError, match=abbreviation) as exception_info:
        read_text(text)
    offset = next(value for label, value in exception_info.value.choices.items() if region in label)
    expected = [to_seconds("2024-01-31 14:05", ZoneInfo(zone)), to_seconds("2024-01-31 14:05")]
    for time_zone in (offset, zone):
        assert read_text(text, time_zone=time_zone).times.tolist() == expected


def test_read_temporal_rejects_unknown_time_zone_option():
    with pytest.raises(InputError, match=r"time_zone must be .*, got 'Mars'"):
        read_text("from,to,time\na,b,2024-01-31 14:05\n", time_zone="Mars")

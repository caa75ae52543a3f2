"""Recognize column roles from column names."""

import re
from collections.abc import Iterator, Sequence


def _parse_pairs(text: str) -> list[tuple[str, str]]:
    return [(pair.split("/")[0], pair.split("/")[1]) for pair in text.split()]


# Each list is in order of preference.
_ENDPOINT_WORDS = _parse_pairs(
    "source/target from/to src/dst src/dest src/tgt src/trg source/destination origin/destination "
    "origin/dest sender/receiver sender/recipient ego/alter caller/callee follower/followee "
    "follower/followed citing/cited parent/child head/tail exporter/importer subject/object "
    "von/nach quelle/ziel source/cible origen/destino origem/destino источник/цель 起点/终点 "
    "源/目标 来源/目标 源节点/目标节点 起始节点/目标节点 起始节点/终止节点 发送者/接收者 "
    "发送方/接收方 发件人/收件人 出发地/目的地 起點/終點 始点/終点 start/end"
)
_ENDPOINT_SUFFIXES = _parse_pairs("0/1 1/2 a/b i/j u/v x/y one/two 一/二 甲/乙")
_INTERVAL_WORDS = _parse_pairs(
    "onset/terminus start/end start/stop start/finish begin/end started/ended since/until from/to "
    "from/until first/last beginn/ende von/bis début/fin inicio/fin 开始/结束 开始时间/结束时间 "
    "开始日期/结束日期 startdate/enddate starttime/endtime starttime/stoptime startyear/endyear"
)
_WEIGHTS = (
    "weight weights wt 权重 权值 權重 重み gewicht poids peso вес w value strength count counts "
    "frequency freq n amount volume score similarity correlation rating interactions flow total "
    "sign anzahl wert valor 次数 频次 频数 数量 强度 金额"
)
_TIMES = (
    "timestamp datetime date time ts t when 时间 日期 時間 时间戳 datum zeit fecha data дата "
    "snapshot period wave year month week day quarter season 年份 年 月份 时期 jahr année año "
    "start created sent"
)
WEIGHT_WORDS, TIME_WORDS = _WEIGHTS.split(), _TIMES.split()
UNAMBIGUOUS_WEIGHT_WORDS = WEIGHT_WORDS[: WEIGHT_WORDS.index("w")]
UNAMBIGUOUS_TIME_WORDS = [
    word for word in TIME_WORDS[: TIME_WORDS.index("start")] if word != "data"
]
DATE_WORDS = ["date", "datetime", "day", "datum", "fecha", "日期"]
ID_WORDS = ["id", "node", "vertex", "name", "label", "节点", "编号", "名称", "姓名"]
LABEL_WORDS = {"name", "names", "label", "symbol", "title", "username", "名称", "姓名"}
# Numeric columns whose values are categories or identifiers, so that a mean is meaningless.
CODE_WORDS = {
    *("id", "key", "suid", "pmid", "pubmed"),
    *("type", "label", "layer", "group", "class", "category", "code"),
}
_NODE_TYPES = (
    "id name node vertex person people user member friend partner contact character actor author "
    "coauthor player team student teacher employee manager company city country gene protein word "
    "item neighbor neighbour 人物 姓名 朋友 作者 用户 节点"
)
NODE_WORDS = set(_NODE_TYPES.split())
_NODE_PROPERTIES = (
    "label group community cluster module partition faction class category type role status sector "
    "department dept age gender sex height income salary score grade size degree color colour "
    "latitude lat longitude lon 年龄 性别 部门 类别 社区"
)
NODE_PROPERTY_WORDS = set(_NODE_PROPERTIES.split())
ROW_NUMBER_WORDS = ["id", "index", "no", "row", "key", "unnamed", "序号", "编号"]
# Numeric columns that are not weights: codes, and distances (larger means a weaker edge).
NON_WEIGHT_WORDS = [
    *ROW_NUMBER_WORDS,
    *("type", "label", "layer", "group", "class", "category", "code", "end"),
    *("distance", "dist", "length", "cost", "rank", "p", "pvalue", "类型", "距离"),
]
PRICE_FIELD = (
    r"adj[ ._]?close|adjusted|open|high|low|close|volume|dividends|stock splits|capital gains|"
    r"repaired\?|[开收]盘价?|最[高低]价?|成交量"
)


def is_price_field(name: str) -> bool:
    return bool(re.fullmatch(PRICE_FIELD, name, re.IGNORECASE))


def tokenize_name(name: str) -> list[str]:
    """Split into lowercase tokens: "FromNodeId" and "from_node_id (x)" give from, node, id."""
    base_name = re.sub(r"(?<=\w)\s*[(\[（].*", "", name[:200])
    return re.findall(r"\d+|[^\W\d_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", base_name).lower())


def find_column(
    names: Sequence[str], keywords: Sequence[str], candidates: Sequence[int]
) -> int | None:
    """Return the candidate column whose name equals a keyword, or else contains one."""
    column_tokens = {index: tokenize_name(names[index]) for index in candidates}
    name_to_index = {"".join(tokens): index for index, tokens in reversed(column_tokens.items())}
    token_to_index = {
        word: index for index, tokens in reversed(column_tokens.items()) for word in tokens
    }
    matches = [name_to_index[word] for word in keywords if word in name_to_index]
    matches += [
        token_to_index[word] for word in keywords if word in token_to_index and len(word) > 1
    ]
    return matches[0] if matches else None


def find_named_endpoints(names: Sequence[str]) -> tuple[int, int] | None:
    """Find column pairs such as source and target, from and to, or FromNodeId and ToNodeId."""
    tokens_to_index = _index_by_tokens(names)
    if ("vertex", "1") in tokens_to_index and ("vertex", "2") in tokens_to_index:  # NodeXL
        return tokens_to_index["vertex", "1"], tokens_to_index["vertex", "2"]
    tail, head = (tokens_to_index.get((word,)) for word in ("tail", "head"))
    # An arc runs from tail to head, a knowledge graph triple from head to tail.
    endpoint_words = [
        pair[::-1] if pair[0] == "head" and (tail or 0) < (head or 0) else pair
        for pair in _ENDPOINT_WORDS
    ]
    for is_single_token in (True, False):
        for source, target in endpoint_words:
            for tokens, index in tokens_to_index.items():
                if source in tokens and (len(tokens) == 1) == is_single_token:
                    target_tokens = tuple(target if word == source else word for word in tokens)
                    if target_tokens in tokens_to_index:
                        return index, tokens_to_index[target_tokens]
    sources = [
        tokens_to_index[(word,)] for word, _ in _ENDPOINT_WORDS if (word,) in tokens_to_index
    ]
    targets = [
        tokens_to_index[(word,)] for _, word in _ENDPOINT_WORDS if (word,) in tokens_to_index
    ]
    return (sources[0], targets[0]) if sources and targets else None


def find_numbered_endpoints(names: Sequence[str]) -> tuple[int, int] | None:
    """Find column pairs such as node1 and node2, or Person A and Person B. Ids can match too."""
    tokens_to_index = _index_by_tokens(names)
    for tokens, index in tokens_to_index.items():
        for source_suffix, target_suffix in _ENDPOINT_SUFFIXES:
            target_tokens = tuple(
                target_suffix if word == source_suffix else word for word in tokens
            )
            is_column_number = len(tokens) == 1 and source_suffix.isdecimal()
            if (
                source_suffix in tokens
                and target_tokens in tokens_to_index
                and not is_column_number
            ):
                return index, tokens_to_index[target_tokens]
    return None


def iter_interval_pairs(names: Sequence[str]) -> Iterator[tuple[int, int]]:
    """Yield column pairs such as start and end, onset and terminus, or valid_from and valid_to."""
    tokens_to_index = _index_by_tokens(names)
    for start, end in _INTERVAL_WORDS:
        for tokens, index in tokens_to_index.items():
            end_tokens = tuple(end if word == start else word for word in tokens)
            if start in tokens and end_tokens in tokens_to_index:
                yield index, tokens_to_index[end_tokens]


def _index_by_tokens(names: Sequence[str]) -> dict[tuple[str, ...], int]:
    tokens_to_index: dict[tuple[str, ...], int] = {}
    for index, name in enumerate(names[:200]):
        tokens_to_index.setdefault(tuple(tokenize_name(name)), index)
    return tokens_to_index

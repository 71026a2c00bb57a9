"""The level of a confidence interval, as a header, a title or a remark gives it."""

import re

SHARE = r"[5-9][0-9](?:[.,][0-9]+)?"
_ANY = rf"(?<![0-9])(?<![0-9][.,])({SHARE})(?![0-9])"
# Under 80, a number is a level only if it says so: 50% is more often a threshold of response.
_USUAL = r"(?<![0-9])(?:0[.,])?((?:8[0-9]|9[0-9])(?:[.,][0-9]+)?)(?![0-9])"
_PERCENT = r"(?:%|pct|percent)"
_LIMIT = r"(?:[lu](?:b|l|c[il])?|lo|hi|(?:low|high|lower|upper)(?:c[il])?|c[il]|cri|limit|bound)"
_IN_PROSE = re.compile(
    rf"{_ANY} ?(?:{_PERCENT} ?(?:c[ilr]i?s?\b|conf|cred)|cis?\b)|\bci ?{_ANY} ?%", re.IGNORECASE
)
_IN_HEADER = [
    re.compile(form, re.IGNORECASE)
    for form in (
        rf"(?:^x|(?<![a-z])){_USUAL}[ _.]*(?:{_PERCENT}|(?=c[ilr]|conf|[lu]c[il]|lower|upper))",
        rf"(?<![a-z]){_LIMIT}[ _.(]*{_USUAL}(?![ _-]*d){_PERCENT}?",
        rf"(?<![a-z]){_ANY} ?% ?(?=c[ilr]i?\b|conf|[lu]c[il]|lower|upper)",
        rf"(?<![a-z]){_LIMIT}[ _.(]*{_ANY} ?%",
    )
]
_QUANTILE = re.compile(
    r"(?:(?:lower|upper|[lu]?c[il]|[qp])[ _.(]*|(?=.*%))([0-9]{1,2}(?:\.[0-9]+)?) ?%?\)?",
    re.IGNORECASE,
)
# Quartiles are no confidence limits.
_LARGEST_TAIL = 10


def level_in(header: str) -> float | None:
    """The level in a header such as "HR (90% CI)" or "l90"."""
    match = _in_header(header)
    return _as_share(match[1]) if match else None


def without_level(header: str) -> str:
    match = _in_header(header)
    if match is None:
        return header
    before = re.sub(r"^X$|0[.,]$", "", header[: match.start(1)])
    return f"{before} {header[match.end() :]}"


def level_between(lower: str, upper: str) -> float | None:
    """The level of limits that are headed by their quantiles, such as "5%" and "95%"."""
    low, high = (_QUANTILE.fullmatch(header) for header in (lower, upper))
    if not (low and high) or float(low[1]) + float(high[1]) != 100:
        return None
    return (100 - 2 * float(low[1])) / 100 if 0 < float(low[1]) <= _LARGEST_TAIL else None


def is_quantile(header: str) -> bool:
    return _QUANTILE.fullmatch(header) is not None


def level_mentioned(text: str) -> float | None:
    """The level in prose such as "only the 90% CI was reported"."""
    match = _IN_PROSE.search(text)
    return _as_share(match[1] or match[2]) if match else None


def _in_header(header: str) -> re.Match[str] | None:
    return next(filter(None, (form.search(header) for form in _IN_HEADER)), None)


def _as_share(percent: str) -> float:
    return float(percent.replace(",", ".")) / 100

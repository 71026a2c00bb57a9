"""The one table of column names, from gemtc, multinma, netmeta, MetaInsight, CINeMA and Stata."""

import re
from functools import lru_cache
from typing import NamedTuple

# Headers are compared without case, spaces or punctuation. Earlier names win over later ones.
_ALIASES = {
    "study": "study studlab studyname studylabel studyc trial trialname authoryear studyid trialid"
    " studyn studyno studynumber author authors id",
    "treatment": "treat treatment trt t treatmentname trtc intervention drug trtn",
    "comparator": "comparator versus control",
    "events": "event events responders r d nevents cases xi",
    "n": "n samplesize total ntotal patients participants randomised randomized ni"
    " npatients nparticipants nanalysed nanalyzed nrandomised nrandomized",
    "exposure": "exposure persontime personyears patientyears pyears e",
    "time": "time",
    "mean": "mean y mi m",
    "sd": "sd stddev stdev standarddeviation sdi",
    "se": "se sete stderr stderror standarderror sem sediff sei selog selogor selogrr seloghr"
    " selnor selnrr selnhr",
    "diff": "diff te effect difference estimate effectsize yi md meandifference smd rd"
    " riskdifference logor lnor lor logoddsratio logrr lnrr logriskratio loghr lnhr"
    " loghazardratio logirr lnirr",
    "ratio": "ratio or oddsratio rr riskratio relativerisk hr hazardratio irr rateratio",
    "lower": "lower lowerci cilower cilow cilb lci lcl ll lowerlimit lower95 lower95ci 95cilower"
    " lowercl",
    "upper": "upper upperci ciupper cihigh ciub uci ucl ul upperlimit upper95 upper95ci 95ciupper"
    " uppercl",
    "interval": "ci 95ci ci95 confidenceinterval 95confidenceinterval interval",
    "variance": "variance var vi",
    "baseline_variance": "v baselinevariance",
    "covariance": "covariance",
}
_MEASURES = {
    "OR": "or oddsratio logor lnor lor logoddsratio",
    "RR": "rr riskratio relativerisk logrr lnrr logriskratio",
    "HR": "hr hazardratio loghr lnhr loghazardratio",
    "IRR": "irr rateratio logirr lnirr",
    "RD": "rd riskdifference",
    "MD": "md meandifference",
    "SMD": "smd",
}
ROLES = tuple(_ALIASES)
MEASURES = tuple(_MEASURES)
RATIO_MEASURES = ("OR", "RR", "HR", "IRR")
MEASURE_OF = {name: measure for measure, names in _MEASURES.items() for name in names.split()}
_ROLE_OF = {
    name: (role, rank)
    for role, names in _ALIASES.items()
    for rank, name in enumerate(names.split())
}
_NUMBERED = re.compile(r"(.*?[^0-9])(?:arm)?([0-9]{1,2})")
_BUGS_SUFFIX = re.compile(r"\.a(?=\[)")
_BRACKETED = re.compile(r"\(.*\)\s*$|\[[^,]*\]\s*$")


class Meaning(NamedTuple):
    """What a header stands for. `arm` is its number, or 0; a lower `rank` is a surer name."""

    role: str
    arm: int
    rank: int


def folded(header: str) -> str:
    """A header without case, spaces or punctuation."""
    return "".join(filter(str.isalnum, _BUGS_SUFFIX.sub("", header).casefold()))


def stem(header: str) -> str:
    """A folded header without its bracketed units."""
    return folded(header if folded(header) in _ROLE_OF else _BRACKETED.sub("", header))


def numbered(name: str) -> tuple[str, int]:
    """A folded header apart from its arm number, which is 0 if it has none."""
    match = _NUMBERED.fullmatch(name)
    return (match[1], int(match[2])) if match and int(match[2]) else (name, 0)


@lru_cache(maxsize=4096)
def meaning(header: str) -> Meaning | None:
    if "%" in header and "95" not in header:
        return None  # "Events (%)" is not a count.
    for penalty, name in ((0, folded(header)), (100, stem(header))):
        for alias, arm in ((name, 0), numbered(name)):
            if alias in _ROLE_OF:
                role, rank = _ROLE_OF[alias]
                return Meaning(role, arm, rank + penalty)
    return None

"""Signs of inconsistency in sentences: those that make it possible, and those that do not count."""

from collections.abc import Callable, Iterable, Sequence

from nmakit.analyses.consistency.family import ALPHA, TestFamily
from nmakit.analyses.consistency.loops import NamedPair
from nmakit.analyses.consistency.phrases import CheckPhrases, every_pair
from nmakit.analyses.consistency.records import MEANINGFUL_DIC, GlobalTest, Split
from nmakit.analyses.consistency.signs import (
    ASSUMPTION,
    CHANCE_OF_FALL,
    ORDER,
    UNINFORMED,
    Sign,
    SignTally,
)
from nmakit.text.labels import model_label
from nmakit.text.numbers import p_value, percent
from nmakit.text.words import counted, listed


def possible(words: CheckPhrases, found: SignTally) -> list[str]:
    """Where the signs are, and how many chance would give."""
    signs = found.counted
    others = " or ".join(dict.fromkeys(clause for sign in signs for clause in sign.assuming))
    firm = any(not sign.assuming for sign in signs)
    sentences = ["There is possible inconsistency" + ("." if firm else f", or {others}.")]
    splits = [sign.test for sign in signs if isinstance(sign.test, Split)]
    sentences += words.disagreements(splits, certain=False)
    if firm and (rest := [sign.pair for sign in signs if sign.pair and sign.assuming]):
        sentences.append(f"For {words.named(rest)}, it may instead be that {others}.")
    if falls := [sign for sign in signs if not sign.test]:
        sentences.append(f"The DIC is {_fall(falls)} lower in {_models(falls, every_pair)}.")
    tests = dict.fromkeys((words.family.global_test, *(sign.test for sign in signs)))
    sentences += [f"{words.global_test(t)}." for t in tests if isinstance(t, GlobalTest)]
    if not any(sign.pair for sign in signs):
        sentences += words.strongest()
    return [
        *sentences,
        _chance(found, words.family),
        "Inconsistency is not established, but look for ways in which the trials differ before "
        "relying on these comparisons.",
    ]


def not_counted(words: CheckPhrases, found: SignTally, suspects: Sequence[str]) -> list[str]:
    """Why each low p or fall in DIC that the tables show plays no part in the verdict."""
    reasons = {
        ASSUMPTION: f"this can arise if {' or '.join(suspects)}, and no test that allows "
        "for that shows it",
        ORDER: "this depends on the order of the treatments",
        UNINFORMED: "this involves an estimate that the data do not inform",
    }
    sentences = []
    for reason, because in reasons.items():
        if signs := [sign for sign in found.set_aside if sign.set_aside == reason]:
            low, falls = [s.test.p for s in signs if s.test], [s for s in signs if not s.test]
            parts = [f"{'smallest ' if len(low) > 1 else ''}{p_value(min(low))}"] if low else []
            parts += [f"DIC {_fall(falls)} lower"] if falls else []
            sentences.append(
                f"A sign of inconsistency in {_models(signs, words.named)} ({'; '.join(parts)}) "
                f"is not counted: {because}."
            )
    return sentences


def _chance(found: SignTally, family: TestFamily) -> str:
    if not found.low:
        models = counted(found.models, "model", "distinct models")
        return (
            f"The DIC falls by {MEANINGFUL_DIC:g} or more in {found.falls} of {models}, where "
            f"chance alone would give up to {CHANCE_OF_FALL * found.models:.2g} on average."
        )
    further, overall = found.tests > family.size, family.global_test
    if not further and family.size == 2 and overall and overall.df == 1:
        return (
            "The node-split and the design-by-treatment test examine the same disagreement, so "
            f"they are one sign, which chance alone would give in about {percent(ALPHA)} "
            "of networks."
        )
    tests = counted(found.tests, "test", "distinct tests")
    which = " (with those of an effect or a slope alone)" if further else ""
    return (
        f"The unadjusted p is below {ALPHA} in {found.low} of {tests}{which}, where chance alone "
        f"would give about {ALPHA * found.tests:.2g} on average."
    )


def _fall(falls: Sequence[Sign]) -> str:
    sizes = [-sign.delta_dic for sign in falls]
    return " to ".join(dict.fromkeys(f"{end:.1f}" for end in (min(sizes), max(sizes))))


def _models(signs: Sequence[Sign], named: Callable[[Iterable[NamedPair]], str]) -> str:
    """Such as "Jackson's model and the node-splits of B vs A and C vs A"."""
    names = [model_label(sign.model) for sign in signs if not sign.pair]
    if pairs := dict.fromkeys(sign.pair for sign in signs if sign.pair):
        names.append(f"the node-split{'s' if len(pairs) > 1 else ''} of {named(pairs)}")
    on = " for the slopes" if all(sign.on == "slope" for sign in signs) else ""
    return listed(dict.fromkeys(names)) + on

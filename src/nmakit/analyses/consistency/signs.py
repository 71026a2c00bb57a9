"""Signs of inconsistency: each unadjusted p below 0.05, and each clear fall in DIC.

A sign counts if it is informed by the data, is free of the order of treatments, and remains once
the model's other assumptions are dropped. The rest are set aside, each with its reason.
"""

from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass, replace
from math import nan

from nmakit.analyses.consistency.family import ALPHA, TestFamily, counts, identity
from nmakit.analyses.consistency.loops import NamedPair
from nmakit.analyses.consistency.records import MEANINGFUL_DIC, ConsistencyTest, ModelTests, Split
from nmakit.model.inconsistency import DesignByTreatment, NodeSplit

CHANCE_OF_FALL = 0.03
"""How often k needless terms lower the DIC by 3, at most: the largest P(chi2(k) > 2k + 3)."""

ORDER, UNINFORMED, ASSUMPTION = "depends on order", "uninformed", "another assumption"


@dataclass(frozen=True)
class Sign:
    """A low p in a `test`; or, without one, a fall in a model's DIC.

    `assuming` says what else could cause it, and `set_aside` why it does not count.
    """

    model: str
    on: str
    pair: NamedPair | None
    test: ConsistencyTest | None
    assuming: tuple[str, ...]
    delta_dic: float = nan
    set_aside: str = ""

    @classmethod
    def of_test(cls, test: ConsistencyTest) -> "Sign":
        if isinstance(test, Split):
            return cls(NodeSplit.name, test.on, test.pair, test, test.assuming)
        return cls(DesignByTreatment.name, test.on, None, test, test.assuming)

    @property
    def quantity(self) -> str | None:
        return self.test.quantity if isinstance(self.test, Split) else None

    @property
    def place(self) -> Hashable:
        """The key that identifies one sign, whatever the assumptions of its model."""
        return self.model, self.on, self.pair, self.quantity, self.test is None


@dataclass(frozen=True, eq=False)
class SignTally:
    """A check's signs: those that are `counted`, and those `set_aside`.

    Attributes:
        low, tests: How many distinct tests had a low p that counts, and how many could have.
        falls, models: The same for distinct models and their DICs.
    """

    counted: Sequence[Sign]
    set_aside: Sequence[Sign]
    low: int
    tests: int
    falls: int
    models: int


def raw_signs(tested: ModelTests) -> Iterator[Sign]:
    """The signs in one model, before the model's other assumptions are examined."""
    for test in tested.tests:
        if test.p < ALPHA:
            reason = ORDER if tested.depends_on_order else "" if counts(test) else UNINFORMED
            yield replace(Sign.of_test(test), set_aside=reason)
    if tested.delta_dic <= -MEANINGFUL_DIC:
        reason = ORDER if tested.depends_on_order else "" if _informed(tested) else UNINFORMED
        yield Sign(
            tested.model,
            tested.on,
            tested.pair,
            None,
            tested.assuming,
            tested.delta_dic,
            reason,
        )


def confirmed(signs: Sequence[Sign], again: ModelTests | None) -> list[Sign]:
    """Each sign as the same model shows it `again`, under fewer assumptions; or else set aside."""
    remaining = {s.place: s for s in raw_signs(again) if not s.set_aside} if again else {}
    return [remaining.get(sign.place, replace(sign, set_aside=ASSUMPTION)) for sign in signs]


def gather(family: TestFamily, shown: Sequence[ModelTests], found: Sequence[Sign]) -> SignTally:
    """Tally the signs `found` in the models that are `shown`, and those of the family's tests."""
    own = [Sign.of_test(test) for test in family.members if counts(test) and test.p < ALPHA]
    counted = {sign.place: sign for sign in (*found, *own) if not sign.set_aside}
    # Where only the user's model gives a test, its DIC tells the same story as its p.
    told = {(sign.model, sign.on, sign.pair) for sign in own}
    set_aside = [
        sign
        for sign in found
        if sign.set_aside
        and sign.place not in counted
        and (sign.test or (sign.model, sign.on, sign.pair) not in told)
    ]
    loops, eligible = family.loops, [e for e in shown if not e.depends_on_order and _informed(e)]
    main = {Sign.of_test(test).place for test in family.members}

    def test_key(test: ConsistencyTest) -> Hashable:
        if Sign.of_test(test).place in main:
            return identity(test, loops)
        return (loops[test.pair], test.on, test.quantity) if isinstance(test, Split) else test.on

    def model_key(each: Sign | ModelTests) -> Hashable:
        return each.model, each.on, each.pair and loops[each.pair]

    further = [
        test
        for each in eligible
        for test in each.tests
        if counts(test) and Sign.of_test(test).place not in main
    ]
    low = {test_key(sign.test) for sign in counted.values() if sign.test}
    falls = {model_key(sign) for sign in counted.values() if not sign.test}
    tests = {*family.adjusted, *map(test_key, further), *low}
    models = set(map(model_key, eligible))
    return SignTally(
        list(counted.values()), set_aside, len(low), len(tests), len(falls), len(models)
    )


def _informed(tested: ModelTests) -> bool:
    return not tested.one_sided and (not tested.tests or any(map(counts, tested.tests)))

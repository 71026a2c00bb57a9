"""Signs of inconsistency: each unadjusted p below 0.05, and each clear fall in DIC.

A sign counts if it is informed by the data, is free of the order of treatments, and remains once
the model's other assumptions are dropped. The rest are set aside, each with its reason.
"""

from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass, replace
from math import nan

from nmakit.analyses.consistency import records
from nmakit.analyses.consistency.family import ALPHA, TestFamily, identity
from nmakit.analyses.consistency.records import ConsistencyTest, NamedPair
from nmakit.fitting import FittedModel
from nmakit.results.deviance import MEANINGFUL_DIC, totals
from nmakit.text.flags import Flag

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
    def of_test(cls, test: ConsistencyTest, set_aside: str = "") -> "Sign":
        return cls(test.model, test.on, test.pair, test, test.assuming, set_aside=set_aside)

    @property
    def quantity(self) -> str | None:
        return self.test.quantity if self.test else None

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


@dataclass(frozen=True)
class ModelTests:
    """An inconsistency model's tests, and its change in `dic`, however small that is."""

    tests: Sequence[ConsistencyTest]
    dic: Sign

    @classmethod
    def of(cls, fit: FittedModel, consistent: FittedModel, level: float) -> "ModelTests":
        """Those of a model that was refitted from the `consistent` one."""
        kind, tests = fit.model.inconsistency, records.tests_of(fit, level)
        delta_dic = totals(fit)["DIC"] - totals(consistent)["DIC"]
        assert kind is not None
        flags = [test.flag for test in tests]
        # The other models' terms are many, and seldom needed.
        if kind.pair is None and delta_dic <= -MEANINGFUL_DIC:
            flags = fit.inconsistency()["flag"].tolist()
        # The DIC overrates a one-sided term, which fits its arm perfectly and adds little to pD.
        informed = Flag.ONE_SIDED not in flags and (not tests or any(t.informed for t in tests))
        reason = ORDER if fit.bound.depends_on_order else "" if informed else UNINFORMED
        return cls(
            tests,
            Sign(kind.name, kind.on, kind.pair, None, records.assumptions(fit), delta_dic, reason),
        )

    @property
    def signs(self) -> Iterator[Sign]:
        """Its signs, before the model's other assumptions are examined."""
        for test in self.tests:
            if test.p < ALPHA:
                reason = "" if test.informed else UNINFORMED
                yield Sign.of_test(test, ORDER if self.dic.set_aside == ORDER else reason)
        if self.dic.delta_dic <= -MEANINGFUL_DIC:
            yield self.dic


def confirmed(signs: Sequence[Sign], again: ModelTests | None) -> list[Sign]:
    """Each sign as the same model shows it `again`, under fewer assumptions; or else set aside."""
    remaining = {s.place: s for s in again.signs if not s.set_aside} if again else {}
    return [remaining.get(sign.place, replace(sign, set_aside=ASSUMPTION)) for sign in signs]


def gather(family: TestFamily, shown: Sequence[ModelTests], found: Sequence[Sign]) -> SignTally:
    """Tally the signs `found` in the models that are `shown`, and those of the family's tests."""
    own = [Sign.of_test(test) for test in family.members if test.informed and test.p < ALPHA]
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
    loops, eligible = family.loops, [each for each in shown if not each.dic.set_aside]
    main = {Sign.of_test(test).place for test in family.members}

    def test_key(test: ConsistencyTest) -> Hashable:
        if Sign.of_test(test).place in main:
            return identity(test, loops)
        return (loops[test.pair], test.on, test.quantity) if test.pair else test.on

    def model_key(sign: Sign) -> Hashable:
        return sign.model, sign.on, sign.pair and loops[sign.pair]

    further = {
        test_key(test)
        for each in eligible
        for test in each.tests
        if test.informed and Sign.of_test(test).place not in main
    }
    low = {test_key(sign.test) for sign in counted.values() if sign.test}
    falls = {model_key(sign) for sign in counted.values() if not sign.test}
    tests, models = {*family.adjusted, *further, *low}, {model_key(each.dic) for each in eligible}
    return SignTally(
        list(counted.values()), set_aside, len(low), len(tests), len(falls), len(models)
    )

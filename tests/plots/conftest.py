import pytest

import nmakit as nk


@pytest.fixture(scope="package")
def smoking():
    return nk.check_consistency(nk.example("smoking"), reference="No contact", progress=False)


@pytest.fixture(scope="package")
def masked():
    """The fabricated network whose inconsistent slopes cancel."""
    return nk.check_consistency(
        nk.example("fabricated4"),
        reference="Quinine",
        covariates=["age"],
        interaction="independent",
        effects="fixed",
        progress=False,
    )

"""Results that display themselves."""

from nmakit.text.printable import for_notebook


class Displayed:
    """The wording is in `reporting`, which loads on first use."""

    def __repr__(self) -> str:
        from nmakit.reporting import display

        return display.text(self)

    def _repr_html_(self) -> str:
        from nmakit.reporting import display

        return for_notebook(display.html(self))

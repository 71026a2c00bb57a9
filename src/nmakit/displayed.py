"""The base of results that describe themselves. The wording is in `reporting`, loaded on use."""


class Displayed:
    def __repr__(self) -> str:
        from nmakit.reporting import display

        return display.text(self)

    def _repr_html_(self) -> str:
        from nmakit.reporting import display

        return display.html(self)

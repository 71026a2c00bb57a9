"""An MCMC fit's draws in order, chain by chain."""

from typing import Any

import numpy as np
from matplotlib.figure import Figure

from nmakit.fitting import FittedModel
from nmakit.plots.axis_scale import AxisScale
from nmakit.plots.canvas import Canvas
from nmakit.plots.captions import marked, parameter_label, selection_note
from nmakit.plots.inputs import fit_of, require_known
from nmakit.plots.panels import MOST_PANELS, Panel, draw_panels
from nmakit.plots.style import LINE_COLOURS, SeriesStyle
from nmakit.results.parameters import parameter_statements
from nmakit.settings.signatures import checked
from nmakit.settings.types import Names
from nmakit.text.words import as_names


@checked()
def trace(fit: FittedModel, parameters: Names | None = None) -> Figure:
    """Draw an MCMC fit's draws in order, chain by chain.

    Args:
        fit: The result of `nk.fit` with `method="mcmc"`.
        parameters: Names of columns of `fit.draws()`. By default, the six with the smallest
            effective sample sizes.

    Returns:
        A figure with a panel for each parameter.
    """
    fit = fit_of(fit)
    bound, draws, checks = fit.bound, fit.chains(), fit.diagnostics()
    known, selection = list(checks.index), ""
    if parameters is None:
        worst = checks.sort_values("ess_bulk", kind="stable").index[:MOST_PANELS]
        names = [name for name in known if name in worst]
        why = "the smallest effective sample sizes (ESS)"
        selection = selection_note(len(names), len(known), "parameters", why)
    else:
        names = as_names(parameters)
    require_known(names, known, "No parameter called {} was drawn.")
    chains = {
        SeriesStyle(f"Chain {number}", LINE_COLOURS[k % len(LINE_COLOURS)]): own
        for k, (number, own) in enumerate(draws.groupby("chain"))
    }
    stated = parameter_statements(fit)
    figures, panels = checks.to_dict("index"), []
    for name in names:
        linear = name not in bound.hypers
        scale = AxisScale.covering(draws[name], ratio=bound.measure.ratio and linear, pad=0.02)
        label = f"Draw (R-hat {figures[name]['r_hat']:.3f}, ESS {figures[name]['ess_bulk']:,.0f})"
        along = AxisScale(0, draws["draw"].max(), whole=True)
        title = marked(name, stated[name].flag)
        panels.append(Panel(title, along, label, scale, parameter_label(bound, name)))
    canvas = Canvas()
    canvas.key(list(chains))
    drawn = draw_panels(canvas, panels, 90, min(len(names), 2))
    for axes, panel, name in zip(drawn, panels, names, strict=True):
        assert panel.y is not None
        for series, own in chains.items():
            style: dict[str, Any] = series.line | {"linewidth": 0.3, "alpha": 0.75}
            axes.plot(np.asarray(own["draw"]), panel.y.shown(own[name]), **style)
    notes = [f"Divergent transitions: {checks['divergences'].iloc[0]}.", selection]
    return canvas.finish(*notes, flags=(stated[name].flag for name in names))

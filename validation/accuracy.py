"""Every reported quantile of the default engine against MCMC, whose summaries are kept on disk."""

import hashlib
import json
import math
from pathlib import Path
from typing import Any

import pandas as pd

import nmakit as nk
from nmakit.analyses import verification
from validation.cases import Case

CACHE = Path(__file__).resolve().parents[1] / ".cache" / "validation"
FEWEST_EFFECTIVE = 4000
NEEDS_NOTE = 0.15
_FIRST_DRAWS = 10_000
_MOST_DRAWS = 400_000


def _entry(case: Case, fit: Any) -> Path:
    model = json.dumps(fit.model.to_dict(), sort_keys=True) + fit.priors().to_csv()
    digest = hashlib.sha256(case.path.read_bytes() + model.encode()).hexdigest()
    return CACHE / f"{case.path.stem}-{digest[:16]}.json"


def _rows(bound: Any) -> dict[str, Any]:
    """What `verify` compares, with the effects between all other pairs before the hypers."""
    rows, names = verification.reported_rows(bound), bound.net.treatments
    hypers = {name: rows.pop(name) for name in bound.hypers}
    if bound.relates_all_pairs:
        pairs = [pair for pair in bound.pairs("all") if pair[1] != bound.order[0]]
        for (t, v), row in zip(pairs, bound.contrasts(pairs, bound.point()).rows, strict=True):
            if row.any():
                rows[f"d[{names[t]} vs {names[v]}]"] = row
    return rows | hypers


def _sample(fit: Any, rows: dict[str, Any], draws: int) -> dict[str, Any]:
    chains = verification.chains_for(draws)
    mcmc = fit.refit(method="mcmc", draws=draws, chains=chains, seed=draws)
    table = verification.summarise_sample(mcmc, rows)
    return {
        "draws": draws,
        "doubts": mcmc.posterior.warnings,
        "divergences": mcmc.posterior.divergences,
        "goodness": mcmc.goodness_of_fit().to_dict(),
        "table": table.reset_index().to_dict("list"),
    }


def _compare(fit: Any, rows: dict[str, Any], run: dict[str, Any]) -> pd.DataFrame:
    exact = pd.DataFrame(run["table"]).set_index(["parameter", "quantile"])
    return verification.compare(fit, rows, exact)


def _draws_needed(run: dict[str, Any], table: pd.DataFrame, longest: int) -> int | None:
    """A short run is replaced. So is one that shows a miss, which noise alone can produce among
    hundreds of quantiles; the longer run has less error to allow for, so its test is stricter."""
    size = table["ess_tail"].min()
    if size < FEWEST_EFFECTIVE and run["draws"] < _MOST_DRAWS:
        return min(math.ceil(1.4 * run["draws"] * FEWEST_EFFECTIVE / size), _MOST_DRAWS)
    if not table["agrees"].all() and 4 * run["draws"] <= longest:
        return 4 * int(run["draws"])
    return None


def check(case: Case, *, sampling: bool, longest: int) -> dict[str, Any] | None:
    """One line of the report, or None if there is no MCMC run and `sampling` is off."""
    try:
        fit = case.fit()
    except nk.NmakitError as refusal:
        return {"case": case.name, "family": case.family, "refused": str(refusal)}
    rows, entry = _rows(fit.bound), _entry(case, fit)
    run = json.loads(entry.read_text()) if entry.exists() else None
    if run is None and not sampling:
        return None
    draws = _draws_needed(run, _compare(fit, rows, run), longest) if run else _FIRST_DRAWS
    while draws and sampling:
        run = _sample(fit, rows, draws)
        CACHE.mkdir(parents=True, exist_ok=True)
        entry.with_suffix(".part").write_text(json.dumps(run))
        entry.with_suffix(".part").replace(entry)
        draws = _draws_needed(run, _compare(fit, rows, run), longest)
    table = _compare(fit, rows, run)
    worst = table.iloc[verification.excess(table).argmax()]
    goodness = fit.goodness_of_fit() - pd.Series(run["goodness"])
    return {
        "case": case.name,
        "family": case.family,
        "measure": fit.bound.measure.name,
        "quantiles": len(table),
        "excess": verification.excess(table).max(),
        "worst": f"{worst['parameter']} {worst['quantile']}",
        "difference": worst["difference"],
        "mc_error": worst["mc_error"],
        "noted": bool(fit.posterior.warnings),
        "DIC": goodness["DIC"],
        "draws": run["draws"],
        "ess_tail": table["ess_tail"].min(),
        "divergences": run["divergences"],
        "mcmc_doubts": "; ".join(run["doubts"]),
    }


def report(lines: list[dict[str, Any]]) -> tuple[str, bool]:
    """The text, and whether the targets are met."""
    everything = pd.DataFrame(lines).reindex(
        columns=[*{k: 0 for x in lines for k in x} | {"refused": 0}]
    )
    refused = everything["refused"].notna()
    table = everything[~refused].drop(columns="refused").infer_objects()
    table["within"] = table["excess"] <= verification.TOLERANCE
    silent = (table["excess"] > NEEDS_NOTE) & ~table["noted"]
    summary = table.groupby("family", sort=False).agg(
        fits=("within", "size"),
        within=("within", "sum"),
        quantiles=("quantiles", "sum"),
        worst_excess=("excess", "max"),
        noted=("noted", "sum"),
        least_ess=("ess_tail", "min"),
        worst_DIC=("DIC", lambda x: x.abs().max()),
    )
    short = table["ess_tail"] < FEWEST_EFFECTIVE
    parts = [
        summary.round(3).to_string(),
        f"{table['within'].sum()} of {len(table)} fits are within the tolerance; "
        f"{silent.sum()} are beyond {NEEDS_NOTE} SD without a note.",
    ]
    columns = ["case", "measure", "excess", "worst", "difference", "mc_error", "noted", "draws"]
    for title, listing in {
        "Misses": table.loc[~table["within"], columns],
        "Doubtful MCMC": table.loc[
            short | (table["mcmc_doubts"] != ""), ["case", "draws", "ess_tail", "mcmc_doubts"]
        ],
        "Refused": everything.loc[refused, ["case", "refused"]],
    }.items():
        if len(listing):
            parts.append(f"{title}:\n{listing.round(3).to_string(index=False)}")
    met = table["within"].mean() >= 0.99 and not silent.any() and not short.any()
    return "\n\n".join(parts), bool(met)

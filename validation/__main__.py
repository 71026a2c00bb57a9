"""The validation command. It exits with status 1 if a target is missed."""

import sys

import click

from validation import accuracy, awkward_sweep, calibration, measures, sweep
from validation.cases import SHARED, cases, networks

_ONLY = click.option("--only", default="", help="Keep the cases whose name contains this.")


@click.group(invoke_without_command=True)
@click.pass_context
def main(context: click.Context) -> None:
    """Check the default engine on published networks. With no command, runs `accuracy`."""
    if context.invoked_subcommand is None:
        context.invoke(against_mcmc)


def _finish(text: str, met: bool) -> None:
    click.echo(text)
    sys.exit(0 if met else 1)


def _need_data() -> None:
    if not SHARED.is_dir():
        raise click.ClickException(f"The published networks are not in {SHARED}.")


@main.command("accuracy")
@_ONLY
@click.option("--cached", is_flag=True, help="Use the stored MCMC runs, and make no new ones.")
@click.option("--longest", default=200_000, help="The most draws for confirming a miss.")
def against_mcmc(only: str = "", cached: bool = False, longest: int = 200_000) -> None:
    """Compare every reported quantile with MCMC."""
    _need_data()
    lines = []
    for case in cases():
        if only in case.name and (
            line := accuracy.check(case, sampling=not cached, longest=longest)
        ):
            lines.append(line)
            if not cached:
                outcome = line.get("refused") or f"{line['excess']:.3f} in {line['draws']} draws"
                click.echo(f"{case.name}: {outcome}", err=True)
    if not any("excess" in line for line in lines):
        raise click.ClickException("There is nothing to compare.")
    _finish(*accuracy.report(lines))


@main.command("sweep")
@_ONLY
def every_table(only: str) -> None:
    """Look for a crash, NaN or doubt in `fit` and `check_consistency` on every network."""
    _need_data()
    found = {case.name: sweep.faults(case) for case in networks() if only in case.name}
    lines = [f"{name}: {fault}" for name, faults in found.items() for fault in faults]
    sound = sum(not faults for faults in found.values())
    _finish("\n".join([*lines, f"{sound} of {len(found)} networks have no fault."]), not lines)


@main.command("awkward")
@click.option("--networks", "count", default=500, help="How many seeded networks.")
@click.option("--first", default=0, help="The first seed.")
def awkward_networks(count: int, first: int) -> None:
    """Try every output on awkward small networks, and compare with exact quadrature."""
    with click.progressbar(range(first, first + count), file=sys.stderr) as seeds:
        results = [awkward_sweep.examine(seed) for seed in seeds]
    _finish(*awkward_sweep.report(results))


@main.command("calibration")
@_ONLY
@click.option("--runs", default=1000, help="Simulated networks for each scenario.")
@click.option("--seed", default=0)
def calibrated(only: str, runs: int, seed: int) -> None:
    """Check that intervals hold true values as often as they claim to."""
    lines = []
    for scenario in calibration.SCENARIOS:
        if only in scenario.name:
            click.echo(scenario.name, err=True)
            lines += calibration.calibrate(scenario, runs, seed)
    if not lines:
        raise click.ClickException("There is no such scenario.")
    _finish(*calibration.report(lines))


@main.command("measures")
@_ONLY
@click.option("--runs", default=2000, help="Simulated networks for each scenario.")
def unbiased(only: str, runs: int) -> None:
    """Check the bias and coverage of risk differences and SMDs, and the check on `time`."""
    met = []
    for line, meets in measures.report(only, runs):
        click.echo(line)
        met.append(meets)
    if not met:
        raise click.ClickException("There is no such scenario.")
    _finish(f"{sum(met)} of {len(met)} lines meet their targets.", all(met))


if __name__ == "__main__":
    main()

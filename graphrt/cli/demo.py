"""`graphrt demo`."""

from __future__ import annotations

import tempfile
from pathlib import Path

import click

from graphrt._tf.quiet import import_quietly, quiet_startup
from graphrt.cli.model_options import import_tensorflow


@click.command()
@click.option("--steps", type=click.IntRange(20, 5000), default=100, show_default=True, help="Steps for each wrapper.")
@click.option(
    "--plot",
    type=click.Path(dir_okay=False, path_type=Path),
    default="graphrt-demo.png",
    show_default=True,
    help="Where to write the plot, a PNG.",
)
def demo(steps: int, plot: Path) -> None:
    """Train a small VAE on CartPole, and time three ways to put it behind the env."""
    from rich.console import Console
    from rich.progress import Progress

    console = Console()
    with console.status("Importing TensorFlow"):
        import_tensorflow()
        import_quietly("tf_slim", "gym")
    from graphrt.demo import race, vae

    with quiet_startup(), tempfile.TemporaryDirectory() as folder, Progress(console=console) as progress:
        first_error, last_error = vae.train(Path(folder), progress)
        console.print(f"Training took the VAE's reconstruction error from {first_error:.3f} to {last_error:.3f}.")
        laps = {}
        for name, lap in race.run(Path(folder), steps, progress):
            console.print(f"{name}: {steps} steps in {lap.seconds.sum():.3f} s")
            laps[name] = lap
    from graphrt.demo import report  # Last, since matplotlib would hold up the first result.

    console.print(report.table(laps))
    console.print(f"Largest difference between their observations: {race.largest_difference(laps):.1e}")
    report.plot(laps, plot)
    click.echo(f"Plot: {plot}")

"""Measures the fit, the bracket on Γ_n and the commands beside their rivals; prints Markdown."""

import argparse
import functools
import secrets
from pathlib import Path

import brackets
import fits
import jax
import scale
from measure import print_table

TABLES = {
    table.__name__: table
    for table in (
        *(fits.speed, fits.pymanopt, fits.batches, fits.cliffs, fits.quality),
        *(brackets.maxcut, brackets.annealer, brackets.widths, scale.replicates, scale.commands),
    )
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tables", nargs="*", help=f"some of {', '.join(TABLES)}; by default all")
    parser.add_argument(
        "--seed", type=int, default=secrets.randbelow(10**6), help="fresh by default"
    )
    parser.add_argument(
        "--maxcut", type=Path, help="a folder of instances, listed in its known.tsv"
    )
    arguments = parser.parse_args()
    if unknown := set(arguments.tables) - set(TABLES):
        parser.error(f"no table is called {unknown.pop()}")
    print(f"Seed {arguments.seed}, JAX {jax.__version__} on {jax.devices()[0].device_kind}.")
    for name in arguments.tables or TABLES:
        table, title = TABLES[name], TABLES[name].__doc__
        if table is brackets.maxcut:
            if not arguments.maxcut:
                print("\nThe published cuts are skipped: give --maxcut.")
                continue
            table = functools.partial(table, folder=arguments.maxcut)
        print_table(title, table(arguments.seed))


if __name__ == "__main__":
    main()

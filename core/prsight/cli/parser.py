"""The commands and their options. An option that is left out takes the Python function's default."""

import argparse
from collections.abc import Callable
from pathlib import Path
from typing import Any, NoReturn

from prsight import __version__
from prsight.labels import SUBSETS
from prsight.protocols import PROTOCOLS

TABLES = (
    *("participants", "scores", "cohort", "odds", "hazard", "linear", "league", "trajectories"),
    *("gwas", "ladder", "importance"),
)


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(2, f"{self.prog}: {message}. See `{self.prog} --help`.\n")


class _Once(argparse.Action):
    """For an option that stands among repeatable ones."""

    def __call__(
        self, parser: argparse.ArgumentParser, given: argparse.Namespace, value: Any, _: Any = None
    ) -> None:
        if self.dest in given:
            parser.error(f"--{self.dest} can be given only once")
        setattr(given, self.dest, value)


def _whole(least: int, most: int = 2**31 - 1) -> Callable[[str], int]:
    def whole_number(text: str) -> int:
        if not least <= int(text) <= most:
            raise argparse.ArgumentTypeError(f"{text} is not between {least} and {most}")
        return int(text)

    return whole_number


def _names(text: str) -> list[str]:
    return [name.strip() for name in text.split(",") if name.strip()]


def numbers(text: str) -> list[float]:
    return [float(name) for name in _names(text)]


def build_parser() -> argparse.ArgumentParser:
    parser = _Parser(prog="prsight", description="Explore polygenic risk of Alzheimer's disease.")
    parser.add_argument("--version", action="version", version=f"PRSight {__version__}")
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")
    for name, purpose, add_options in _COMMANDS:
        command = commands.add_parser(
            name, help=purpose, description=purpose, argument_default=argparse.SUPPRESS
        )
        optional = {"nargs": "?", "default": None} if name == "app" else {}
        command.add_argument("study", metavar="STUDY", type=Path, help="the study's folder", **optional)  # type: ignore[arg-type]
        add_options(command)
    return parser


def _app(command: argparse.ArgumentParser) -> None:
    command.add_argument(
        "--port", type=_whole(1, 65535), metavar="N", help="default: 8501, or the next free one"
    )
    command.add_argument("--scheduler", metavar="ADDRESS", help="run background jobs on this Dask scheduler")


def _demo(command: argparse.ArgumentParser) -> None:
    command.add_argument("--preset", choices=("teaching", "adni-sized", "null"))
    command.add_argument("--seed", type=_whole(0), metavar="N")
    command.add_argument("--people", type=_whole(1), metavar="N", help="instead of the preset's number")
    command.add_argument("--variants", type=_whole(1), metavar="N", help="instead of the preset's number")
    command.add_argument("--replace", action="store_true", help="replace the study that is there")


def _import(command: argparse.ArgumentParser) -> None:
    for flag, content in (
        ("--phenotypes", "a table of visits or people: CSV, TSV, xlsx or Parquet"),
        ("--genotypes", "a .bed, .pgen, .vcf, .vcf.gz, .bcf or .bgen file"),
        ("--scores", "ready-made scores: a table, or from PLINK, PRSice or pgsc_calc"),
    ):
        command.add_argument(flag, type=Path, action="extend", nargs="+", metavar="FILE", help=content)
    command.add_argument("--build", choices=("GRCh37", "GRCh38", "other"), help="inferred where it can be")
    command.add_argument("--map", type=Path, metavar="FILE", help="names the columns and sets the domains")
    command.add_argument(
        "--kinship", type=Path, metavar="FILE", help="PLINK's or KING's table, or a pedigree"
    )
    command.add_argument("--gwas-members", type=Path, metavar="FILE", help="who was in a score's own GWAS")
    command.add_argument("--name", help="the study's name on pages and reports")
    command.add_argument(
        "--replace", action="store_true", help="replace the parts that the study already has"
    )
    command.add_argument(
        "--readmit", action="store_true", help="take back withdrawn people who are in these files"
    )


def _score(command: argparse.ArgumentParser) -> None:
    command.add_argument(
        "weights", metavar="WEIGHTS", help="a scoring file, summary statistics, or 'alzheimer'"
    )
    command.add_argument("--name", required=True, help="what to call the score")
    command.add_argument("--min-match", type=float, metavar="SHARE", help="refuse below this share (0.75)")
    command.add_argument("--replace", action="store_true", help="replace a score of the same name")
    command.add_argument(
        "--trained-in", type=Path, metavar="STUDY", help="the study in which PRSight trained them"
    )
    command.add_argument(
        "--no-overlap", action="store_true", help="nobody who built them, nor a relative, is here"
    )


def _covariates(command: argparse.ArgumentParser) -> None:
    command.add_argument(
        "--covariates", action="append", metavar="A,B", help="columns to adjust for, beside the usual ones"
    )


def _long_run(command: argparse.ArgumentParser) -> None:
    _covariates(command)
    command.add_argument("--name", metavar="RUN", help="keep it beside other runs; its scores are RUN:SCORE")
    command.add_argument("--protocol", choices=PROTOCOLS)
    command.add_argument("--seed", type=_whole(0), metavar="N")
    command.add_argument("--workers", type=_whole(1), metavar="N", help="default: one a core")
    command.add_argument("--scheduler", metavar="ADDRESS", help="run on this Dask scheduler")


def _train(command: argparse.ArgumentParser) -> None:
    command.add_argument("--bootstraps", type=_whole(1), metavar="N", help="default: 100")
    command.add_argument("--thresholds", type=numbers, metavar="P,P,...", help="instead of the usual seven")
    command.add_argument("--min-maf", type=float, metavar="F", help="default: 0.05")
    command.add_argument("--clump-r2", type=float, metavar="R2", help="default: 0.1")
    command.add_argument("--clump-kb", type=float, metavar="KB", help="default: 1000")
    command.add_argument(
        "--keep-frequency", type=float, metavar="F", help="share of bootstraps; default: 0.8"
    )
    command.add_argument("--retune", action="store_true", help="choose the penalty anew in each bootstrap")
    _long_run(command)


def _compare(command: argparse.ArgumentParser) -> None:
    command.add_argument("--outcome", metavar="MEASURE", help="or amyloid_positive, impaired or all")
    command.add_argument("--splits", type=_whole(1), metavar="N", help="default: 100")
    command.add_argument("--models", type=_names, metavar="ols,xgboost,...", help="default: all")
    command.add_argument("--panel-size", type=_whole(1), metavar="N", help="default: 12")
    command.add_argument("--encoding", choices=("quadratic", "product"), help="of the interaction terms")
    command.add_argument("--every-dataset", action="store_true", help="run classifiers on all five data sets")
    command.add_argument("--panel", metavar="SCORE", help="use this score's variants")
    _long_run(command)


def _explain(command: argparse.ArgumentParser) -> None:
    command.add_argument("--name", metavar="RUN", help="the comparison's, if it has one")
    command.add_argument("--outcome", metavar="MEASURE")
    command.add_argument("--protocol", choices=PROTOCOLS)


def _selection(command: argparse.ArgumentParser) -> None:
    command.add_argument("--threshold", type=float, metavar="P", help="default: the chosen one")
    command.add_argument("--protocol", choices=PROTOCOLS)
    command.add_argument(
        "--without-apoe", dest="with_apoe", action="store_false", help="leave the region out"
    )


def _question(command: argparse.ArgumentParser) -> None:
    command.add_argument("--score", action="append", metavar="NAME", help="can be repeated")
    command.add_argument(
        "--outcome",
        action=_Once,
        metavar="O",
        help="dementia (the default), mci, death, a column, or one such as 'mmse<=23'",
    )
    _covariates(command)
    command.add_argument("--pcs", type=_whole(0), metavar="N", help="genetic PCs to adjust for; default: 5")
    command.add_argument(
        "--where", action="append", metavar="CONDITION", help="such as 'age>=70' or site=A,B; can be repeated"
    )
    command.add_argument("--by", action=_Once, metavar="COLUMN", help="fit each group apart, and pool them")
    command.add_argument("--subset", choices=SUBSETS)
    command.add_argument("--ancestry", choices=("all", "main"))
    command.add_argument(
        "--sample", choices=("test", "discovery"), help="as published, who judges a trained score"
    )
    _selection(command)


def _result(command: argparse.ArgumentParser) -> None:
    _question(command)
    command.add_argument("--run", metavar="RUN", help="for the results of training or of a comparison")
    command.add_argument("--measure", metavar="M", help="for trajectories")
    command.add_argument("--time-scale", choices=("age", "years"), help="for hazards and curves")
    command.add_argument("--metric", choices=("auc", "c-index", "r2"), help="for the league")
    command.add_argument(
        "--prevalence", type=float, metavar="SHARE", help="for the league's R² on the liability scale"
    )


def _table(command: argparse.ArgumentParser) -> None:
    command.add_argument("name", metavar="TABLE", choices=TABLES, help=", ".join(TABLES))
    _result(command)


def _view(command: argparse.ArgumentParser) -> None:
    command.add_argument("name", nargs="?", metavar="VIEW", help="without one, the views are listed")
    command.add_argument(
        "--out", type=Path, metavar="FILE", help=".csv or .html; by default the table is printed"
    )
    command.add_argument(
        "--set", dest="settings", action="append", metavar="NAME=VALUE", help="one of the view's own options"
    )
    _result(command)


def _no_options(command: argparse.ArgumentParser) -> None:
    """The study is all that it needs."""


def _remove(command: argparse.ArgumentParser) -> None:
    command.add_argument(
        "name", nargs="?", metavar="NAME", help="a score or a run, as `prsight list` names it"
    )
    command.add_argument(
        "--participants", type=Path, metavar="FILE", help="people who have withdrawn, an ID a line"
    )
    command.add_argument("--table", metavar="NAME", help="an imported phenotype table, by its file's name")
    command.add_argument("--protocol", choices=PROTOCOLS, help="only under this protocol")
    command.add_argument("--outcome", metavar="MEASURE", help="only what a comparison has for this outcome")


def _export(command: argparse.ArgumentParser) -> None:
    command.add_argument("--score", required=True, metavar="NAME")
    command.add_argument("--out", type=Path, metavar="FILE", help="instead of printing it")
    _selection(command)


def _report(command: argparse.ArgumentParser) -> None:
    command.add_argument("--out", type=Path, required=True, metavar="FOLDER")
    _question(command)
    command.add_argument(
        "--main", dest="pinned", action="store_false", help="the main figures, not the pinned"
    )
    command.add_argument(
        "--exact-counts",
        action="store_true",
        help="do not round counts of people to 5; a reader can then find small groups by subtraction",
    )


_COMMANDS = (
    ("app", "Open the dashboard; on the simulated demo when no study is named.", _app),
    ("demo", "Simulate a study.", _demo),
    ("import", "Make a study from files, or add to one.", _import),
    ("score", "Apply published weights or summary statistics.", _score),
    ("train", "Train the biomarker-based scores.", _train),
    ("compare", "Compare machine learning with the standard score.", _compare),
    ("explain", "Compute the SHAP values and interaction tests that the dashboard shows.", _explain),
    ("table", "Print a result as CSV.", _table),
    ("view", "Save any view of the dashboard, as a table or a figure.", _view),
    ("list", "Print the study's scores and runs as CSV.", _no_options),
    ("check", "Verify every stored file.", _no_options),
    ("remove", "Remove a score, a run, a table, or people who have withdrawn.", _remove),
    ("export", "Print a score's weights as a PGS Catalog scoring file.", _export),
    ("report", "Write an HTML report and its workbook, which are safe to share.", _report),
)

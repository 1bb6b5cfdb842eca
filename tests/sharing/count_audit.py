"""Reads a view or a report as a stranger would, for any number that could be an exact count of people.

A whole number is suspect unless it is rounded, or its words or its column say that it is something else. So
is a fraction whose denominator is no count on show. A new view that forgets to round therefore fails,
without anyone having listed its counts.
"""

import base64
import html
import io
import json
import re
from dataclasses import dataclass
from fractions import Fraction

import numpy as np
import pandas as pd

NUMBER = r"\d+(?:,\d{3})*"
_NOT_COUNTS = (
    r"[\d,]*\.\d+(e-?\d+)?(\.\d+)*|\d+e-\d+|\d{4}-\d\d-\d\d|\d+%|\d+–\d+|\d+th\b|p = 1\b",
    r"[^\W\d]+[-:]?\d[\w:]*",  # names, such as ε4 and rs429358
    r"\b1 (is|means|−)|(above|near) 1\b|0…1|Grids: .*|80/20",
)
_OTHER_THINGS = (
    rf"({NUMBER} of )?{NUMBER} (published Alzheimer )?(variants|SNPs?|splits?|shared 80/20|bootstraps|rows)",
    r"(\d+ of )?\d+ (columns|subgroups|interactions|scores|data sets|steps|pairs of a score)",
    rf"{NUMBER} (false hits|passed|would by chance|were autosomal|differ in level|in change|kb|weights)",
    r"\d+-fold|\d+ genetic PCs",
    rf"(chromosome|seed|lasso kept|matched|largest) {NUMBER}|(of the standard PRS|behind) in \d+",
    rf"(autosomal|call rate|quality|monomorphic|Weinberg) \({NUMBER}\)|chromosomes 1 to 22",
)
_MEASURES = (
    r"\d+( years|-year| Centiloids)|(age|dementia at) \d+|aged \d+( to \d+)?",
    r"(\d+ )?in 100|per 100|\d+ times|\d+ in the \w+ third|predicted, \d+ developed|range \d+ to \d+",
    r"^−?[\d,]+ \([\d,]+\)$",  # a mean and its SD
    r"[≥≤] \d+|(under|over) \d+|\d+ to \d+$",  # the user's own cut-offs
    r"needs \d+ diagnoses|(whose third holds under|diagnosis that fewer than) \d+",  # fixed limits
)
NOT_PEOPLE = re.compile("|".join([*_OTHER_THINGS, *_MEASURES, *_NOT_COUNTS]), re.IGNORECASE)
COLUMNS_OF_OTHER_THINGS = re.compile(
    r"Variants?$|Splits|Row|Chrom|Position|^ID$|index|Passed|Outside the APOE|Leads|Kept|False hits|ratio$|"
    r"Median|From age|threshold|^Value$|[iI]n 100|%|^p$|^p, | p$|penalty|SNP weights|frequency|Percentile"
)
AXES_OF_VARIANTS = re.compile("Chromosome|Variants|SNPs|log₁₀|bootstraps|Rows of the weights")
# Fractions of pairs or of bootstraps, and figures that mix several counts, which have tests of their own.
NOT_PLAIN_SHARES = re.compile(
    r"AUC$|Held-out AUC|C-index|frequency|^False-positive rate$|"
    r"Kappa|Net benefit|Free of |Alive|^In 100$|\"In 100\""
)
LARGEST_DENOMINATOR = 3000


def leaves(node, key=""):
    """Every text and number in a figure's JSON, with its key."""
    if isinstance(node, dict) and "bdata" in node:
        node = np.frombuffer(base64.b64decode(node["bdata"]), node["dtype"]).tolist()
    if isinstance(node, dict):
        for name, child in node.items():
            if name != "template":
                yield from leaves(child, name)
    elif isinstance(node, list):
        for child in node:
            yield from leaves(child, key)
    elif node is not None:
        yield key, node


def denominator(value):
    """That of the fraction which `value` is, without the 2s and 5s that a decimal has too; else 1."""
    if not abs(value) <= 100:
        return 1
    fraction = Fraction(value).limit_denominator(LARGEST_DENOMINATOR)
    if abs(fraction - value) > 4e-15 * abs(value):
        return 1
    return fraction.denominator // np.gcd(fraction.denominator, 10**12)


@dataclass(frozen=True)
class Audit:
    """Each method lists what it finds."""

    step: int = 5

    def report(self, report):
        """From the HTML alone: each section with its figure's data and its CSV, then the text around them."""
        found, body = [], report.partition("<body>")[2]
        for section in re.findall(r"<section>.*?</section>", body, re.DOTALL):
            found += self.section(_words(section), table_in(section), _figure_in(section))
        # What follows the methods is fixed text, seeds, versions and digests.
        rest = re.sub(r"<section>.*?</section>", " ", body, flags=re.DOTALL).partition("<h2>Departures")[0]
        for paragraph in re.findall(r"<(?:p|li)\b.*?</(?:p|li)>", rest, re.DOTALL):
            found += self.text(_words(paragraph))
        return found

    def panel(self, panel):
        figure = json.loads(panel.figure.to_json()) if panel.figure is not None else None
        return self.section(" ".join([panel.answer, panel.caption, panel.footnote]), panel.table, figure)

    def section(self, text, table, figure):
        cells = [] if table is None else table.to_numpy().ravel()
        drawn = [value for key, value in leaves(figure) if key in ("text", "name", "customdata")]
        everything = " ".join(map(str, [text, *cells, *drawn]))
        numbers = re.findall(rf"(?<![\d.])({NUMBER})(?:\.0)?(?!\.?\d)", everything)
        shown = {count for number in numbers if (count := _whole(number)) and count % self.step == 0}
        return [
            *self.text(text),
            *(self._table(table, shown) if table is not None else []),
            *(self._figure(figure, shown) if figure else []),
        ]

    def text(self, text):
        left = NOT_PEOPLE.sub(" ", re.sub(r"</?\w+>|%\{.*?\}", " ", html.unescape(text)))
        numbers = [found for found in re.finditer(NUMBER, left) if _whole(found[0]) % self.step]
        return [left[max(found.start() - 30, 0) : found.end() + 30] for found in numbers]

    def _table(self, table, shown):
        found = []
        for column, cells in table.select_dtypes(exclude=bool).items():
            numbers = pd.to_numeric(cells, errors="coerce").astype(float)
            texts, numbers = cells[numbers.isna()].dropna(), numbers.dropna()
            if not COLUMNS_OF_OTHER_THINGS.search(column):
                found += [hit for cell in texts.unique() for hit in self.text(str(cell))]
                if (numbers % 1 == 0).all():
                    found += [f"{column}: {count}" for count in numbers if count % self.step]
            if not (NOT_PLAIN_SHARES.search(column) or "Act on everyone" in table):
                found += [f"{column}: {hit}" for hit in _fractions(numbers, shown)]
        return found

    def _figure(self, figure, shown):
        titles = [figure["layout"].get(axis, {}).get("title") for axis in ("xaxis", "yaxis")]
        if AXES_OF_VARIANTS.search(axes := json.dumps(titles, ensure_ascii=False)):
            return []
        texts = {value for key, value in leaves(figure) if re.search("text|name|hovertemplate", key)}
        found = [hit for text in texts for hit in self.text(str(text))]
        numbers = [(key, value) for key, value in leaves(figure["data"]) if isinstance(value, int | float)]
        counted = ("customdata", "y") if '"People"' in axes else ("customdata",)
        found += [f"{key}: {value}" for key, value in numbers if key in counted and value % self.step > 0]
        placed = [value for key, value in numbers if key in ("x", "y", "z", "array", "arrayminus")]
        return found + ([] if NOT_PLAIN_SHARES.search(axes) else _fractions(placed, shown))


def table_in(section):
    if link := re.search(r'href="data:[^,]*,([^"]+)"', section):
        return pd.read_csv(io.BytesIO(base64.b64decode(link[1])), float_precision="round_trip")
    return None


def _figure_in(section):
    if call := re.search(r'Plotly\.newPlot\(\s*"[^"]*",\s*', section):
        data, end = json.JSONDecoder().raw_decode(section, call.end())
        return {"data": data, "layout": json.JSONDecoder().raw_decode(section, section.index("{", end))[0]}
    return None


def _fractions(values, shown):
    out_of = {value: denominator(value) for value in set(values)}
    return [
        f"{value} is out of {whole}"
        for value, whole in out_of.items()
        if whole > 1 and not any(count % whole == 0 for count in shown)
    ]


def _whole(number):
    return int(number.replace(",", ""))


def _words(markup):
    """The printed table repeats the CSV, and a heading's number is its place."""
    return re.sub(r"<(script|table|h2)\b.*?</\1>|<[^>]*>", " ", markup, flags=re.DOTALL)

"""What a match amounts to: its log, its shares, a few sentences, and whether it is too poor to use."""

from dataclasses import dataclass
from math import sqrt

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from prsight.errors import InputError
from prsight.genetics.builds import HUMAN_BUILDS
from prsight.genetics.matching import FATE_NAMES, Fate, Match
from prsight.genetics.weights import Weights, apoe_snp_rows, in_apoe, names_apoe_type

DEFAULT_MIN_MATCH = 0.75
# APOE alone carries most of an Alzheimer score's weight, and must not hide that nothing else matched.
_MIN_MATCH_WITHOUT_APOE = 0.1
_ROWS_TO_MISS = 3


@dataclass(frozen=True)
class Shares:
    """How much of a score the study has."""

    found: int
    wanted: int
    weight: float

    @property
    def variants(self) -> float:
        return self.found / self.wanted if self.wanted else 1.0

    def reach(self, limit: float) -> bool:
        return max(self.variants, self.weight) >= limit

    def __str__(self) -> str:
        variants = f"{self.found:,} of {self.wanted:,} variants ({self.variants:.1%})"
        return f"{variants} and {self.weight:.1%} of the weight"


@dataclass(frozen=True)
class MatchReport:
    weights: Weights
    match: Match
    build: str | None
    is_apoe: NDArray[np.bool_]  # by row of the weights
    overall: Shares
    without_apoe: Shares

    def shares(self) -> dict[str, Shares]:
        return {"with_apoe": self.overall, "without_apoe": self.without_apoe}

    def fates(self) -> dict[str, int]:
        """How many of the file's rows met each fate."""
        counts = np.bincount(self.match.fate, minlength=len(Fate))
        named = {name: int(counts[fate]) for fate, name in FATE_NAMES.items()}
        return {name: count for name, count in (named | self.weights.set_aside).items() if count}

    def log(self) -> pd.DataFrame:
        """The rows as read, with their fates and the study's variant."""
        pairs, rows = self.match.pairs, self.weights.rows
        at = pairs["at"].to_numpy()
        variant_index, conflict = np.full(len(rows), -1, dtype=np.int32), np.zeros(len(rows), dtype=bool)
        variant_index[at], conflict[at] = pairs["variant_index"], pairs["other_rsid"]
        found = {
            "fate": pd.Categorical.from_codes(self.match.fate, [FATE_NAMES[fate] for fate in Fate]),
            "variant_index": pd.arrays.IntegerArray(variant_index, variant_index < 0),
            "rsid_conflict": conflict,
            "in_apoe_region": self.is_apoe,
        }
        return pd.DataFrame({**dict(rows.items()), **found}, copy=False)

    def sentences(self) -> list[str]:
        how = "position" if self.match.by_position else "rsID"
        lines = [f"Matched {self.overall}, by {how} and alleles."]
        if self.without_apoe.wanted not in (0, self.overall.wanted):
            lines.append(f"Without the APOE region: {self.without_apoe}.")
        fates = "; ".join(f"{name} {count:,}" for name, count in self.fates().items())
        lines.append(f"Of the file's {self.weights.file_rows:,} rows: {fates}.")
        if conflicts := int(self.match.pairs["other_rsid"].sum()):
            lines.append(
                f"Conflicting rsIDs: {conflicts:,} variants have a different rsID in the study at the same "
                "position and alleles. The position was trusted."
            )
        if self.is_apoe.any() and not (self.match.fate[self.is_apoe] <= Fate.FAILED_QC).any():
            lines.append("Nothing in the APOE region matched, so both forms of the score are the same.")
        return [*lines, *self._chromosomes_missed(), *self.weights.notes]

    def _chromosomes_missed(self) -> list[str]:
        """A sentence, if whole chromosomes look absent from the genotypes."""
        chrom = self.weights.rows["chrom"].cat
        codes, count = chrom.codes.to_numpy(), len(chrom.categories)
        given = np.bincount(codes, minlength=count)
        absent = np.bincount(codes[self.match.fate == Fate.ABSENT], minlength=count)
        missed = [name for name in chrom.categories[(given == absent) & (given >= _ROWS_TO_MISS)] if name]
        return (
            [f"Nothing was found on chromosome {', '.join(missed[:30])}."]
            if missed and self.overall.found
            else []
        )

    def require(self, min_match: float, study_variants: int) -> None:
        """Refuse a match that is below the limit by both measures."""
        outside = self.without_apoe
        if not self.overall.found:
            problem = "none of its variants matches the study"
        elif not self._is_enough(self.overall, min_match, study_variants):
            problem = f"only {self.overall} match the study, and the limit is {min_match:.0%}"
        elif not self._is_enough(outside, min(min_match, _MIN_MATCH_WITHOUT_APOE), study_variants):
            problem = f"outside APOE only {outside} match the study"
        else:
            return
        remedy = " To score it anyway, lower the limit with --min-match." if self.overall.found else ""
        cause = " ".join([self._likely_cause(), *self._chromosomes_missed()])
        raise InputError(f"{self.weights.file} was not scored: {problem}. {cause}{remedy}")

    def _is_enough(self, shares: Shares, limit: float, study_variants: int) -> bool:
        if not self.weights.is_summary:
            return shares.reach(limit)
        # Clumping picks among whatever the study has, so a GWAS need only cover the study's variants.
        # The rows under the largest threshold are a sample of the file, hence two standard errors' grace.
        coverable = min(1.0, study_variants / self.weights.file_rows)
        needed = limit * coverable * shares.wanted
        return shares.reach(limit) or shares.found >= needed - 2 * sqrt(needed * (1 - coverable))

    def _likely_cause(self) -> str:
        theirs, ours = self.weights.build, self.build
        lost = self.match.fate[(self.match.fate >= Fate.ABSENT) & (self.match.fate < Fate.REPEATED)]
        commonest = Fate(int(np.bincount(lost).argmax())) if len(lost) else Fate.ABSENT
        if commonest == Fate.ELSEWHERE:
            return (
                f"Its rsIDs are in the study, but at other positions: check the genome builds of the file "
                f"({theirs or 'not stated'}) and of the study ({ours})."
            )
        if commonest != Fate.ABSENT:
            return f"The commonest reason is: {FATE_NAMES[commonest]}."
        if ours not in HUMAN_BUILDS:
            return "The study is not in GRCh37 or GRCh38, so only variant IDs could be compared."
        if theirs not in (ours, None):
            return (
                f"The weights are in {theirs} and the study is in {ours}, so only rsIDs could be compared. "
                f"Use the file's {ours} version, which the PGS Catalog calls harmonised."
            )
        if not self.match.by_position:
            return "Only rsIDs could be compared, and the study lacks these. Use a file with positions."
        sparse = "the genotypes may not be imputed, or may lack some chromosomes"
        if theirs is None:
            return f"The file states no genome build, and may not be in the study's ({ours}); or {sparse}."
        return f"Both are in {ours}, so {sparse}."


def report_match(weights: Weights, match: Match, build: str | None) -> MatchReport:
    rows = weights.rows
    is_apoe = names_apoe_type(rows) | np.any(list(apoe_snp_rows(weights).values()), axis=0)
    is_apoe |= in_apoe(rows, build if match.by_position else weights.build)
    is_apoe[match.pairs["at"].to_numpy()[in_apoe(match.pairs, build)]] = True

    wanted, found = match.fate < Fate.REPEATED, match.fate <= Fate.FAILED_QC
    size = _sizes(rows, wanted)

    def shares(among: NDArray[np.bool_]) -> Shares:
        total = size.sum(where=among)
        weight = float(size.sum(where=among & found) / total) if total > 0 else 0.0
        return Shares(int((among & found).sum()), int(among.sum()), weight)

    return MatchReport(weights, match, build, is_apoe, shares(wanted), shares(wanted & ~is_apoe))


def _sizes(rows: pd.DataFrame, wanted: NDArray[np.bool_]) -> NDArray[np.float64]:
    """Each row's variance, β² × 2f(1 − f), or |β| unless every row has a frequency."""
    beta, frequency = np.abs(rows["weight"].to_numpy()), rows["frequency"].to_numpy()
    if "bend" in rows:
        beta = np.maximum(beta, np.abs(rows["weight"] + rows["bend"]).to_numpy())
    has_frequencies = not np.isnan(frequency[wanted]).any()
    return np.asarray(beta**2 * 2 * frequency * (1 - frequency) if has_frequencies else beta)

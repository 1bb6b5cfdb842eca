"""Whether a weight's alleles are those of a study's variant, and which way round."""

from enum import IntFlag

_COMPLEMENT = {"A": "T", "C": "G", "G": "C", "T": "A"}
UNKNOWN_ALLELE = "."


class AlleleFit(IntFlag):
    NONE = 0
    FITS = 1
    EFFECT_IS_ALT = 2
    FLIPPED = 4  # the weight names the other strand
    PALINDROMIC = 8  # A/T or C/G, which reads the same on both strands


def fit_alleles(effect: str, other: str, ref: str, alt: str) -> AlleleFit:
    """`other` may be blank or a list such as "A/G"; `ref` or `alt` may be unknown where nobody has it."""
    others = set(other.split("/")) - {"", effect}
    fit = _same_strand(effect, others, ref, alt)
    if fit:
        is_palindromic = _COMPLEMENT.get(ref) == alt or others == {_COMPLEMENT.get(effect)}
        return fit | AlleleFit.PALINDROMIC if is_palindromic else fit
    # An indel's anchor base changes with the strand, so only SNPs can be flipped.
    if not {effect, *others, ref, alt} <= _COMPLEMENT.keys():
        return AlleleFit.NONE
    fit = _same_strand(_COMPLEMENT[effect], {_COMPLEMENT[allele] for allele in others}, ref, alt)
    return fit | AlleleFit.FLIPPED if fit else AlleleFit.NONE


def _same_strand(effect: str, others: set[str], ref: str, alt: str) -> AlleleFit:
    for counted, uncounted, fit in (
        (alt, ref, AlleleFit.FITS | AlleleFit.EFFECT_IS_ALT),
        (ref, alt, AlleleFit.FITS),
    ):
        if counted == effect and (not others or uncounted in others or uncounted == UNKNOWN_ALLELE):
            return fit
        if counted == UNKNOWN_ALLELE and uncounted in others:
            return fit
    return AlleleFit.NONE

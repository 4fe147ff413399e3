"""Months' names in other languages than English."""

import re
from collections.abc import Iterable, Sequence

# English, German, French, Spanish, Italian, Portuguese, Dutch, Swedish, Danish and Norwegian.
_NAMES = [
    "january januar jänner janvier enero gennaio janeiro januari",
    "february februar février fevrier febrero febbraio fevereiro februari",
    "march märz maerz mrz mars marzo março maart mrt marts",
    "april avril abril aprile",
    "may mai mayo maggio maio mei maj",
    "june juni juin junio giugno junho",
    "july juli juillet julio luglio julho",
    "august août aout agosto augustus augusti",
    "september septembre septiembre settembre setembro",
    "october oktober octobre octubre ottobre outubro",
    "november novembre noviembre novembro",
    "december dezember décembre decembre diciembre dicembre dezembro desember",
]
_ENGLISH = [names.split()[0] for names in _NAMES]
# A word that stands where a month does: before the number of a day or a year, or after a year.
_WORD = re.compile(r"\b([^\W\d_]{3,12})\b(?=\.?,?(?: de |[-/ ])?\d{1,4}(?![:\d])|(?<=\w)$)")


def english_months(values: Iterable[str], given: Sequence[str]) -> dict[str, str]:
    """The short English name for each month that the values name otherwise.

    A name may be cut to three letters or more. `given` names take the place of the known ones.

    >>> english_months(["1. Mär 2024", "2 May 2024", "3 juil. 2024"], [])
    {'Mär': 'Mar', 'juil': 'Jul'}
    """
    names = [[name.lower().rstrip(".")] for name in given] or [each.split() for each in _NAMES]
    found = {}
    for word in sorted({word for value in values for word in _WORD.findall(value[:60])}):
        start = word.lower()
        fits = [at for at, known in enumerate(names) if any(x.startswith(start) for x in known)]
        if len(fits) == 1 and start not in (_ENGLISH[fits[0]], _ENGLISH[fits[0]][:3]):
            found[word] = _ENGLISH[fits[0]][:3].title()
    return found

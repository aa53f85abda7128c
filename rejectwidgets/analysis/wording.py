"""Numbers, shares and money as text: for messages, the report and the screen alike."""

import math


def written(value: float, digits: int = 3) -> str:
    """Write a figure with a few significant digits, and whole where it is large."""
    if math.isnan(value):
        return "–"
    return f"{value:,.0f}" if 10**digits - 0.5 <= abs(value) < 1e15 else f"{value + 0:.{digits}g}"


def money(amount: float, currency: str) -> str:
    """Write three significant digits, after a currency's symbol or before its name."""
    digits, sign = written(float(f"{abs(amount):.3g}")), "−" if amount < 0 else ""
    if currency[-1:].isalpha():
        return f"{sign}{digits} {currency}"
    joiner = "\N{WORD JOINER}" if sign and currency else ""  # or a line could end in the minus
    return f"{sign}{joiner}{currency}{digits}"


def percent(share: float) -> str:
    return "–" if math.isnan(share) else f"{share:.1%}"


def percent_as_given(value: float) -> str:
    """Write a share that the user gave, without rounding it away."""
    return f"{100 * value:.6g}%"


def percent_above(value: float, limit: float) -> str:
    """Write a share that exceeds a limit, with the digits that it takes to show so."""
    digits = next((d for d in range(1, 9) if round(100 * value, d) > round(100 * limit, 9)), 1)
    return f"{value:.{digits}%}"


def percent_chance(share: float) -> str:
    """Write a probability, and never as 0% or 100%."""
    if not 0.001 <= share <= 0.999:
        return "under 0.1%" if share < 0.5 else "over 99.9%"
    return f"{share:.0%}" if 0.05 <= share <= 0.95 else f"{share:.1%}"

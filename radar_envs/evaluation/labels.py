"""How a metric or a setting is called in a paper, and which way a metric is better."""

from collections.abc import Mapping, Sequence

Metrics = str | Sequence[str] | Mapping[str, str] | None

# A name ends in its unit. The longest endings come first.
_UNITS = {
    "_per_km2": "per km²",
    "_per_s": "per s",
    "_deg_s": "deg/s",
    "_m_s2": "m/s²",
    "_m_s": "m/s",
    "_deg": "deg",
    "_ghz": "GHz",
    "_mhz": "MHz",
    "_hz": "Hz",
    "_km": "km",
    "_db": "dB",
    "_m": "m",
    "_s": "s",
    "_w": "W",
}
_ACRONYMS = {"cnr", "esm", "gospa", "prf", "scnr", "sinr", "snr"}
_HIGHER_IS_BETTER = {"return", "accuracy"}
_LOWER_IS_BETTER = {
    "gospa", "error", "radar", "intercept", "looks", "exposure", "missed", "false", "collision",
    "noise",
}  # fmt: skip


def label(name: str) -> str:
    """`position_error_m` is "Position error (m)"."""
    ending = next((ending for ending in _UNITS if name.endswith(ending)), "")
    words = name.removesuffix(ending).removeprefix("n_").split("_")
    text = " ".join(word.upper() if word in _ACRONYMS else word for word in words)
    return text[:1].upper() + text[1:] + (f" ({_UNITS[ending]})" if ending else "")


def direction(metric: str) -> int:
    """1 if higher is better, -1 if lower is, and 0 if its name does not tell."""
    words = set(metric.split("_"))
    return bool(words & _HIGHER_IS_BETTER) - bool(words & _LOWER_IS_BETTER)


def chosen_labels(metrics: Metrics, known: Sequence[str]) -> dict[str, str]:
    """Each chosen metric's label. A dictionary gives the user's own labels."""
    names = known if metrics is None else [metrics] if isinstance(metrics, str) else metrics
    if unknown := [name for name in names if name not in known]:
        raise ValueError(f"unknown metric '{unknown[0]}'; the metrics are {', '.join(known)}")
    if not names:
        raise ValueError("choose at least one metric")
    return dict(names) if isinstance(names, Mapping) else {name: label(name) for name in names}

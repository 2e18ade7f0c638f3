"""The units that users' files come in, and how they spell them."""

METRES_PER = {"m": 1.0, "ft": 0.3048, "km": 1e3, "dm": 0.1, "cm": 1e-2, "mm": 1e-3}
SECONDS_PER = {"s": 1.0, "ms": 1e-3, "us": 1e-6, "ns": 1e-9, "min": 60.0, "d": 86_400.0}
DEGREES_PER = {"deg": 1.0, "e7": 1e-7}

_SPELLINGS = {
    "m": "meter meters metre metres",
    "km": "kilometer kilometers kilometre kilometres",
    "dm": "decimeter decimeters decimetre decimetres",
    "cm": "centimeter centimeters centimetre centimetres",
    "mm": "millimeter millimeters millimetre millimetres",
    "ft": "feet foot",
    "s": "sec secs second seconds",
    "ms": "msec millisecond milliseconds",
    "us": "usec microsecond microseconds",
    "ns": "nanosecond nanoseconds",
    "min": "minutes",
    "d": "days",
    "deg": "degree degrees",
    "e7": "",  # degrees times 10⁷, as autopilots log them
}
UNIT_SPELT = {word: unit for unit, words in _SPELLINGS.items() for word in (unit, *words.split())}

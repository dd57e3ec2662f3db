"""IEEE formats and their roundings, in exact fractions. Values are passed as their bits."""

import math
from dataclasses import dataclass
from fractions import Fraction

# What an operation gives where any NaN will do.
NAN = "nan"


@dataclass(frozen=True)
class Format:
    bits: int
    digits: int

    @property
    def sign(self):
        return 1 << (self.bits - 1)

    @property
    def infinity(self):
        return (self.sign - 1) >> self.digits << self.digits

    @property
    def least_exponent(self):
        return 2 - (1 << (self.bits - self.digits - 2))

    def value(self, bits):
        """As a Python float, which holds any of them exactly."""
        size = bits & (self.sign - 1)
        if size >= self.infinity:
            magnitude = math.inf if size == self.infinity else math.nan
        else:
            field = max(size >> self.digits, 1) - 1
            units = size - (field << self.digits)
            magnitude = math.ldexp(units, field + self.least_exponent - self.digits)
        return -magnitude if bits & self.sign else magnitude

    def round(self, exact, mode="n"):
        """A float keeps the sign of a zero, and may be infinite or NaN."""
        if isinstance(exact, float) and math.isnan(exact):
            return NAN
        is_negative = math.copysign(1, exact) < 0 if isinstance(exact, float) else exact < 0
        sign = self.sign if is_negative else 0
        if isinstance(exact, float) and math.isinf(exact):
            return sign | self.infinity
        size = abs(Fraction(exact))
        exponent = size.numerator.bit_length() - size.denominator.bit_length()
        exponent -= size < Fraction(2) ** exponent
        exponent = max(exponent, self.least_exponent) if size else self.least_exponent
        units = size / Fraction(2) ** (exponent - self.digits)
        goes_out = mode == ("m" if is_negative else "p")
        whole = round(units) if mode == "n" else math.ceil(units) if goes_out else math.floor(units)
        bits = ((exponent - self.least_exponent) << self.digits) + whole
        return sign | min(bits, self.infinity - (mode != "n" and not goes_out))

    def flush(self, bits):
        return bits & self.sign if bits != NAN and bits & self.infinity == 0 else bits

    def saturate(self, bits):
        if bits == NAN or not self.value(bits) > 0:
            return 0
        return self.round(min(self.value(bits), 1.0))


FORMATS = {
    "f16": Format(16, 10),
    "bf16": Format(16, 7),
    "f32": Format(32, 23),
    "f64": Format(64, 52),
}


def fused(a, b, c, mode):
    if not all(map(math.isfinite, (a, b, c))):
        return c if math.isfinite(a) and math.isfinite(b) else a * b + c
    exact = Fraction(a) * Fraction(b) + Fraction(c)
    if exact:
        return exact
    signs = {math.copysign(1, a) * math.copysign(1, b), math.copysign(1, c)}
    return -0.0 if signs == {-1} or (len(signs) == 2 and mode == "m") else 0.0


def product(a, b):
    return Fraction(a) * Fraction(b) if a and b and math.isfinite(a) and math.isfinite(b) else a * b


def quotient(a, b):
    if b == 0:
        return a * math.copysign(math.inf, b)
    return Fraction(a) / Fraction(b) if a and math.isfinite(a) and math.isfinite(b) else a / b


def root(a):
    """A fraction that rounds as the root does."""
    if not 0 < a < math.inf:
        return math.nan if a < 0 else a
    scaled = int(Fraction(a) * 4**700)
    below = math.isqrt(scaled)
    return Fraction(2 * below + (below * below != scaled), 2**701)

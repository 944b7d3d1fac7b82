"""Every operator and function of the formula language, with results worked out apart from it."""

import math

INPUTS = {"a": 2, "b": -3, "zero": 0, "yield": 0.05}
WORKED = {
    "1 + a * b - 4 / a": -7,
    "a - (b - 1) - 1": 5,
    "12 / (a * 3) / 2": 1,
    "-a ** 2": -4,
    "a ^ 3 ^ 2": 512,
    "a ** -1 * -b": 1.5,
    "+a - -b": -1,
    "7 // b": -3,
    "7 % b": -2,
    "7%4": 3,
    "sum(a,b,4) + max(1,200)": 203,
    "20% * a + 1_000 + 1e-7": 1000.4000001,
    "5% if a else 10%": 0.05,
    "6 × a ÷ 4 − 1": 2,
    "(a < 2) + 2 * (a <= 2) + 4 * (a > b) + 8 * (b >= a) + 16 * (a == 2) + 32 * (a != 2)": 22,
    "b < zero < a": 1,
    "b < a < zero": 0,
    "(a > b) == true": 1,
    "(a and b) + 2 * (a and zero) + 4 * (zero or b) + 8 * (zero or zero)": 5,
    "not a > 5 and not zero": 1,
    "1 if zero else 2 if b > 0 else 3": 3,
    "1 / zero if zero else 9": 9,
    "(zero and 1 / zero) + (a or 1 / zero)": 1,
    "min(a, b, 1) + MAX(a, b, a > 1) * abs(b)": 3,
    "exp(a) + log(10) + sqrt(a) + sin(b)": math.exp(2) + math.log(10) + 2**0.5 + math.sin(-3),
    "pmt(yield / 12, 360, 200000)": 200_000 * (0.05 / 12) / (1 - (1 + 0.05 / 12) ** -360),
    "pmt(zero, 10, 600 - 100)": 50,
    "2 * npv(0.1, -100, 60, 30 * a)": 2 * (-100 + 60 / 1.1 + 60 / 1.21),
    "npv(0.1, 7)": 7,
}

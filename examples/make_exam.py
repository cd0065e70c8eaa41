"""Write an exam of 30 variants with a Moodle quiz, and mark two imagined students.

Usage: python examples/make_exam.py [FOLDER]
"""

import sys

import exactols

folder = sys.argv[1] if len(sys.argv) > 1 else "cafe-exam"

exam = exactols.generate(
    folder,
    count=30,
    seed=2027,
    title="Midterm",
    story="A café recorded the temperature at noon and its ice-cream sales on seven days.",
    rows=7,
    names=["sales", "temperature"],
    unit={"sales": "kg", "temperature": "°C"},
    range={"sales": (5, 50), "temperature": (14, 32)},
    coef={"temperature": (0.6, 2)},
    significant="temperature",
    ask=["coef[temperature]", "coef[Intercept]", "sigma", "se[temperature]"],
    quiz="moodle",
)

# Ana is right throughout. Ben divides SSE by n − 1, and carries that into his standard error.
ana, ben = (variant.fit for variant in exam.variants[:2])
slip = ((ben.n - 2) / (ben.n - 1)) ** 0.5
answers = {
    "student": ["Ana", "Ben"],
    "variant": [1, 2],
    "Q1": [ana.coef["temperature"], ben.coef["temperature"]],
    "Q2": [ana.coef["Intercept"], ben.coef["Intercept"]],
    "Q3": [f"{ana.sigma:.3f}", f"{ben.sigma * slip:.3f}"],
    "Q4": [f"{ana.se['temperature']:.3f}", f"{ben.se['temperature'] * slip:.3f}"],
}
print(exactols.grade(folder, answers))

"""Estimators from outside scikit-learn, with the habits that leak."""

import numpy as np


class Memoriser:
    """One nearest neighbour that keeps every row it was ever fitted on, and spoils its inputs."""

    def __init__(self):
        self.rows = []

    def fit(self, past, target):
        self.rows += [*np.column_stack([target, past])]
        past[:], target[:] = 0, 0

    def predict(self, past):
        rows = np.array(self.rows)
        nearest = ((past[:, None] - rows[:, 1:]) ** 2).sum(axis=2).argmin(axis=1)
        past[:] = 0
        return rows[nearest, 0]


class Gambler:
    """A slope drawn at random."""

    random_state = None

    def fit(self, past, target):
        self.slope = np.random.default_rng(self.random_state).normal()

    def predict(self, past):
        return self.slope * past[:, 0]

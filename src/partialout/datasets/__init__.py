"""Five public data sets. Each function's docstring gives its credit and terms."""

from pathlib import Path

import pandas as pd

FOLDER = Path(__file__).parent


def penguins() -> pd.DataFrame:
    """344 penguins of three species. Kristen Gorman and Palmer Station LTER; CC0."""
    return pd.read_csv(FOLDER / "penguins.csv")


def concrete() -> pd.DataFrame:
    """1,030 concrete samples: ingredients (kg/m³), age (days) and strength (MPa).

    Copyright Prof. I-Cheng Yeh (Yeh 1998), from the UCI Machine Learning Repository; CC BY 4.0.
    """
    return pd.read_csv(FOLDER / "concrete.csv")


def auto_mpg() -> pd.DataFrame:
    """398 cars of 1970 to 1982. Quinlan (1993), UCI Machine Learning Repository; CC BY 4.0."""
    return pd.read_csv(FOLDER / "auto_mpg.csv")


def state_crime() -> pd.DataFrame:
    """The 50 US states and the District of Columbia in 2009, a row each. Public domain."""
    return pd.read_csv(FOLDER / "state_crime.csv")


def bikes() -> pd.DataFrame:
    """8,645 hours of bicycle rentals in Washington, D.C., in 2011, in time order.

    Temperature and humidity are scaled from 0 to 1. Fanaee-T (2013), UCI Machine Learning
    Repository; CC BY 4.0.
    """
    return pd.read_csv(FOLDER / "bikes.csv")

"""Synthetic stock prices with ground-truth sectors."""

import numpy as np
import pandas as pd

_SECTOR_SIZES = {
    "Technology": 38,
    "Financials": 35,
    "Industrials": 32,
    "Health care": 30,
    "Retail": 27,
    "Staples": 23,
    "Energy": 21,
    "Property": 19,
    "Utilities": 18,
    "Materials": 16,
    "Media": 14,
}
_TRADING_DAYS = 250


def generate_market(seed: int = 0) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Return one year of daily prices (dates × stocks) and a table of each stock's sector.

    A return is the sum of a market factor, the stock's sector factor, a weak second sector factor
    and noise. To mimic missing data, three stocks are listed late and two are halted for 3 days.
    """
    rng = np.random.default_rng(seed)
    sector_indices = np.repeat(np.arange(len(_SECTOR_SIZES)), list(_SECTOR_SIZES.values()))
    stock_count = len(sector_indices)
    sector_factors = rng.normal(size=(_TRADING_DAYS, len(_SECTOR_SIZES)))
    returns = (
        rng.normal(size=(_TRADING_DAYS, 1)) * rng.uniform(0.5, 0.9, stock_count)
        + sector_factors[:, sector_indices] * rng.uniform(0.65, 1.4, stock_count)
        + sector_factors[:, rng.permutation(sector_indices)] * rng.exponential(0.2, stock_count)
        + rng.standard_t(6, (_TRADING_DAYS, stock_count)) * 0.7
    )
    prices = rng.uniform(8, 60, stock_count) * np.exp(np.cumsum(0.009 * returns + 0.0003, axis=0))
    incomplete_stocks = rng.choice(stock_count, 5, replace=False)
    for stock, listing_day in zip(incomplete_stocks[:3], (30, 55, 90), strict=True):
        prices[:listing_day, stock] = np.nan
    prices[140:143, incomplete_stocks[3:]] = np.nan
    stock_ids = [
        f"{sector_name[:3].upper()}{index + 1:02}"
        for sector_name, size in _SECTOR_SIZES.items()
        for index in range(size)
    ]
    dates = pd.bdate_range("2024-01-02", periods=_TRADING_DAYS, name="date")
    sector_table = pd.DataFrame(
        {"id": stock_ids, "sector": np.array(list(_SECTOR_SIZES))[sector_indices]}
    )
    return pd.DataFrame(prices.round(2), dates, stock_ids), sector_table

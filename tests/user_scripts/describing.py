"""Describing data, as a type checker sees it."""

from typing import assert_type

import numpy as np
import pandas as pd

import rlinreg as r
from rlinreg import df, dt


def describing(cars: pd.DataFrame) -> None:
    speed = cars["speed"]

    assert_type(r.cor(speed.astype(float), cars["dist"].astype(float), method="spearman"), float)
    assert_type(r.cor(cars, use="complete.obs"), pd.DataFrame)
    assert_type(r.cov(cars, speed, use="pairwise"), pd.DataFrame)
    assert_type(r.var([1, 2, 3], na_rm=True), float)
    assert_type(r.sd(speed), float)
    assert_type(r.acf(speed, 5, plot=False).n_used, int)
    assert_type(r.qt(0.975, df=48), float)
    assert_type(r.pgamma(2, 3, scale=2.5, lower_tail=False), float)
    print(r.qt(0.975, speed).index, r.pbinom(np.arange(3), 9, 0.5).shape, r.dnorm([1, 2])[0])
    print(r.summary(cars)["speed"]["Median"], r.pacf(speed, main="Speed").acf[1])
    print(r.table(speed).index, r.table(speed, speed > 9).columns, r.table(a=speed, useNA="ifany"))
    print(r.qt(0.975, df=48) * 2, r.qchisq([0.025, 0.975], 9)[0], r.pnorm(speed, sd=2).index)
    print(dt(1, 5, ncp=2), df(1, 2, 3, log=True), r.pgamma(2, 3, scale=2, lower_tail=False))

    r.cor(cars, method="rank")  # mistake
    print(r.pt(2, 9).index)  # mistake
    r.pt(2)  # mistake
    r.pnorm(2, lower=False)  # mistake
    r.acf(speed, type="spectrum")  # mistake

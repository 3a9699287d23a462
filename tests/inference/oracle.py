"""Checks cdml's last stage against DoubleML, statsmodels and linearmodels, given its predictions.

Usage: python tests/inference/oracle.py PATH_TO_CDML
"""

import json
import os
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import doubleml as dml  # type: ignore[import-untyped]
import numpy as np
import pandas as pd  # type: ignore[import-untyped]
import statsmodels.api as sm  # type: ignore[import-untyped]
from doubleml.utils import (  # type: ignore[import-untyped]
    DMLDummyClassifier,
    DMLDummyRegressor,
    PSProcessorConfig,
)
from linearmodels.iv import IV2SLS, IVGMM
from numpy.typing import ArrayLike

FEATURES = ["x1", "x2", "x3"]
FOLDS = 5
CLIP = 0.05

# DoubleML's name for each column of predictions.
ARMS = {"ml_m": "treatment", "ml_g0": "outcome_if_untreated", "ml_g1": "outcome_if_treated"}
NUISANCES = {
    "plr": {"ml_l": "outcome", "ml_m": "treatment"},
    "ate": ARMS,
    "att": ARMS,
    "pliv": {"ml_l": "outcome", "ml_r": "treatment"},
    "late": {
        "ml_m": "instrument",
        "ml_g0": "outcome_if_z_0",
        "ml_g1": "outcome_if_z_1",
        "ml_r0": "treatment_if_z_0",
        "ml_r1": "treatment_if_z_1",
    },
}


def simulate(rows: int = 1500) -> pd.DataFrame:
    """Sixty clusters, which the folds divide, with propensities extreme enough to be clipped."""
    random = np.random.default_rng(0)
    x1, x2, x3, hidden, z1, z2, noise = random.normal(size=(7, rows))
    firm = random.integers(60, size=rows)
    region = random.choice(["east", "north", "west"], size=rows)
    offer = random.random(rows) < 1 / (1 + np.exp(-1.5 * x1))
    treated = 2 * offer + x2 + hidden > 1
    dose = np.sin(x1) + x2 + z1 + 0.5 * z2 + hidden
    shock = random.normal(size=60)[firm] + (1 + np.abs(x3)) * noise
    y = (1 + (region == "west")) * treated + 0.5 * dose + x1 * x2 + hidden + shock
    return pd.DataFrame(
        {"y": y, "x1": x1, "x2": x2, "x3": x3, "z1": z1 + x3, "z2": z2, "dose": dose}
        | {"treated": 1 * treated, "offer": 1 * offer, "firm": firm, "region": region}
        | {"coin": random.integers(2, size=rows), "weight": random.uniform(1, 9, size=rows)}
    )


@dataclass
class Fit:
    """One run of cdml."""

    table: pd.DataFrame
    result: dict[str, Any]
    predictions: pd.DataFrame

    def peer(self, repeat: int = 1) -> Any:
        """DoubleML's model, fitted to one repeat's folds and predictions."""
        model, instruments = self.result["model"], self.result["instruments"]
        treatment, cluster = self.result["treatment"], self.result["cluster"]
        data = dml.DoubleMLData(
            self.table,
            "y",
            treatment,
            x_cols=FEATURES,
            z_cols=instruments or None,
            cluster_cols=cluster,
        )
        mean, chance = DMLDummyRegressor(), DMLDummyClassifier()
        shared = {"n_folds": FOLDS, "draw_sample_splitting": False}
        clipped = shared | {"ps_processor_config": PSProcessorConfig(clipping_threshold=CLIP)}
        names = dict(NUISANCES[model])
        if model == "plr":
            peer = dml.DoubleMLPLR(data, mean, mean, **shared)
        elif model == "pliv":
            peer = dml.DoubleMLPLIV(data, mean, mean, mean, **shared)
            several = {f"ml_m_{z}": f"instrument_{j}" for j, z in enumerate(instruments, 1)}
            names |= several if len(instruments) > 1 else {"ml_m": "instrument"}
        elif model == "late":
            peer = dml.DoubleMLIIVM(data, mean, chance, chance, **clipped)
        else:
            score = {"ate": "ATE", "att": "ATTE"}[model]
            peer = dml.DoubleMLIRM(data, mean, chance, score=score, **clipped)

        ours = self.predictions[self.predictions["repeat"] == repeat]
        held_out = [ours["fold"].to_numpy() == fold for fold in range(1, FOLDS + 1)]
        splits = [(np.flatnonzero(~rows), np.flatnonzero(rows)) for rows in held_out]
        if cluster:
            ids = self.table[cluster].to_numpy()
            whole = [([np.unique(ids[train])], [np.unique(ids[test])]) for train, test in splits]
            peer.set_sample_splitting([splits], [whole])
        else:
            peer.set_sample_splitting(splits)
        columns = {key: ours[[f"predicted_{name}"]].to_numpy() for key, name in names.items()}
        return peer.fit(external_predictions={treatment: columns})


class Oracle:
    def __init__(self, binary: Path, folder: Path) -> None:
        self.binary, self.folder, self.table = binary, folder, simulate()
        self.table.to_csv(folder / "table.csv", index=False)
        self.failures = 0

    def fit(self, flags: str) -> Fit:
        out = self.folder / "predictions.csv"
        out.unlink(missing_ok=True)
        command = [str(self.binary), "fit", "table.csv", "-y", "y", "-x", ",".join(FEATURES)]
        command += ["--clip", str(CLIP), "--errors", "plain"]
        command += ["--json", "--predictions", str(out), *flags.split()]
        home = os.environ | {"CDML_HOME": str(self.folder / "home")}
        done = subprocess.run(command, cwd=self.folder, env=home, capture_output=True, check=False)
        if done.returncode:
            sys.exit(f"{flags}: {done.stderr.decode()}")
        print(flags)
        predictions = pd.read_csv(out)
        return Fit(self.table, json.loads(done.stdout), predictions)

    def agree(self, what: str, ours: ArrayLike, theirs: ArrayLike, within: float = 1e-8) -> None:
        left, right = (np.ravel(np.asarray(side, dtype=float)) for side in (ours, theirs))
        gap = np.max(np.abs(left / right - 1)) if left.shape == right.shape else np.inf
        self.failures += not gap <= within
        print(f"  {'ok' if gap <= within else 'FAILED':6} {what}: relative gap {gap:.0e}")

    def models(self) -> None:
        for flags in [
            "-d dose",
            "-d dose --learner net --gamma 1",
            "-d treated --model ate",
            "-d treated --model att",
            "-d dose --model pliv -z z1",
            "-d dose --model pliv -z z1,z2",
            "-d treated --model late -z offer",
            "-d dose --cluster firm",
            "-d treated --model ate --cluster firm",
            "-d dose --model pliv -z z1 --cluster firm",
        ]:
            fit = self.fit(f"{flags} --level 0.9")
            ours, peer = fit.result, fit.peer()
            self.agree("estimate, se", [ours["theta"], ours["se"]], [peer.coef, peer.se])
            self.agree("interval", ours["ci"], peer.confint(level=0.9))
            if ours["sensitivity"]:
                self.sensitivity(ours["sensitivity"], peer)

    def sensitivity(self, ours: dict[str, Any], peer: Any) -> None:
        scales = [peer.sensitivity_elements[name] for name in ("sigma2", "nu2")]
        self.agree("σ², ν²", [ours["sigma2"], ours["nu2"]], scales)
        theirs = peer.sensitivity_analysis().sensitivity_params["rv"]
        self.agree("robustness value", ours["robustness_value"], theirs, within=1e-4)

    def repeats(self) -> None:
        fit = self.fit("-d treated --model ate --learner boost --repeats 3")
        peers = [fit.peer(repeat) for repeat in (1, 2, 3)]
        ours = [[repeat["theta"], repeat["se"]] for repeat in fit.result["repeats"]]
        self.agree("each repeat", ours, [[peer.coef, peer.se] for peer in peers])

    def groups(self) -> None:
        dummies = pd.get_dummies(self.table["region"])
        for flags in ["-d dose", "-d treated --model ate"]:
            fit = self.fit(f"{flags} --groups region")
            effects = {each["group"]: each for each in fit.result["groups"]["effects"]}
            ours = [[effects[name]["theta"], effects[name]["se"]] for name in dummies]
            self.agree("group effects", ours, fit.peer().gate(dummies).summary[["coef", "std err"]])

    def treatments(self) -> None:
        """DoubleML takes each treatment with the others as features, so it gets our predictions
        plus the least-squares fit of each residual on the others' residuals."""
        names = ["dose", "treated", "z1"]
        fit = self.fit(f"-d {','.join(names)} --leftover ignore")
        ours = fit.predictions
        v = self.table[names] - ours[[f"predicted_treatment_{name}" for name in names]].to_numpy()
        u = self.table["y"] - ours["predicted_outcome"]
        given = {}
        for name in names:
            left = [sm.OLS(own, v.drop(columns=name)).fit().resid for own in (u, v[name])]
            both = [self.table["y"] - left[0], self.table[name] - left[1]]
            given[name] = {"ml_l": both[0].to_numpy()[:, None], "ml_m": both[1].to_numpy()[:, None]}
        data = dml.DoubleMLData(self.table, "y", names, x_cols=FEATURES)
        peer = dml.DoubleMLPLR(data, DMLDummyRegressor(), DMLDummyRegressor())
        peer.fit(external_predictions=given)
        effects = [[each[key] for each in fit.result["effects"]] for key in ("theta", "se")]
        self.agree("estimates, errors", effects, [peer.coef, peer.se])
        scales = [peer.sensitivity_elements[name][0, 0, 0] for name in ("sigma2", "nu2")]
        self.agree("σ², ν²", [fit.result["sensitivity"][key] for key in ("sigma2", "nu2")], scales)

    def arms(self) -> None:
        fit = self.fit(
            "--derive arm=treated+offer -d arm --control 0 --model ate --leftover ignore"
        )
        ours, levels = fit.predictions, [0, 1, 2]
        shares = ours[[f"predicted_treatment_{level}" for level in levels]].to_numpy()
        shares = shares / shares.sum(axis=1, keepdims=True)
        table = self.table.assign(arm=self.table["treated"] + self.table["offer"])
        data = dml.DoubleMLData(table, "y", "arm", x_cols=FEATURES)
        peers = []
        for level in levels:
            peer = dml.DoubleMLAPO(
                data,
                DMLDummyRegressor(),
                DMLDummyClassifier(),
                treatment_level=level,
                ps_processor_config=PSProcessorConfig(clipping_threshold=CLIP),
            )
            mean = ours[[f"predicted_outcome_if_{level}"]].to_numpy()
            given = {"ml_g_d_lvl0": mean, "ml_g_d_lvl1": mean, "ml_m": shares[:, [level]]}
            peers.append(peer.fit(external_predictions={"arm": given}).framework)
        gaps = [peers[1] - peers[0], peers[2] - peers[0], peers[2] - peers[1]]
        for key, theirs in [("means", peers), ("effects", gaps[:2]), ("contrasts", gaps[2:])]:
            found = [[each["theta"], each["se"]] for each in fit.result[key]]
            self.agree(key, found, [[each.thetas, each.ses] for each in theirs])

    def weights_and_clusters(self) -> None:
        """DoubleML has neither sampling weights nor clustered group effects."""
        fit = self.fit("-d dose --weights weight --cluster firm --groups region")
        v, u = fit.predictions["treatment_residual"], fit.predictions["outcome_residual"]
        whole = self.regress(u, v)
        self.agree(
            "estimate, se", [fit.result["theta"], fit.result["se"]], [whole.params, whole.bse]
        )
        groups = fit.result["groups"]
        effects = groups["effects"]
        slopes = [v * (self.table["region"] == each["group"]) for each in effects]
        apart = self.regress(u, np.column_stack(slopes))
        ours = [[each[key] for each in effects] for key in ("theta", "se")]
        self.agree("group effects", ours, [apart.params, apart.bse])
        equal = apart.wald_test([[1, -1, 0], [0, 1, -1]], use_f=False, scalar=True)
        self.agree("test of equality", groups["equality_p_value"], equal.pvalue)

        fit = self.fit("-d dose --model pliv -z z1,z2 --weights weight --cluster firm")
        predicted = fit.predictions[["predicted_instrument_1", "predicted_instrument_2"]]
        z = self.table[["z1", "z2"]].to_numpy() - predicted.to_numpy()
        first = self.regress(fit.predictions["treatment_residual"], sm.add_constant(z))
        theirs = first.wald_test(np.eye(3)[1:], use_f=True, scalar=True).statistic
        self.agree("first-stage F", fit.result["first_stage"]["f"], theirs)

    def regress(self, outcome: ArrayLike, regressors: ArrayLike) -> Any:
        clusters = {"groups": self.table["firm"], "use_correction": False}
        model = sm.WLS(outcome, regressors, weights=self.table["weight"])
        return model.fit(cov_type="cluster", cov_kwds=clusters)

    def instruments(self) -> None:
        for flags in [
            "-d dose --model pliv -z z1",
            "-d dose --model pliv -z z1,z2,offer",
            "-d dose --model pliv -z z1,z2 --cluster firm",
            "-d dose --model pliv -z z1,z2 --weights weight",
            "-d dose --model pliv -z z1,z2,offer --weights weight --cluster firm --absorb firm",
            "-d treated --model late -z offer --weights weight --cluster firm",
        ]:
            fit = self.fit(f"{flags} --learner linear")
            ours, table = fit.result, self.table
            controls = sm.add_constant(table[FEATURES])
            if ours["absorbed"]:
                firms = pd.get_dummies(table["firm"], drop_first=True, dtype=float, prefix="firm")
                controls = controls.join(firms)
            columns = [table["y"], controls, table[ours["treatment"]], table[ours["instruments"]]]
            # cdml holds the features as 32-bit numbers.
            self.stages(ours, ours["tsls"], columns, within=1e-6)
            if ours["model"] == "pliv":
                fitted = fit.predictions.filter(like="predicted_instrument").to_numpy()
                v, u = (fit.predictions[f"{own}_residual"] for own in ("treatment", "outcome"))
                # cdml gives the first stage an intercept, which these residuals nearly lack.
                self.stages(ours, ours, [u, None, v, columns[3] - fitted], within=1e-3)

    def stages(
        self, result: dict[str, Any], ours: dict[str, Any], columns: list[Any], within: float
    ) -> None:
        outcome, controls, treatment, instruments = columns
        weights = self.table["weight"] if result["weights"] else None
        kind = "clustered" if result["cluster"] else "robust"
        by = {"clusters": self.table["firm"]} if result["cluster"] else {}
        peer = IV2SLS(*columns, weights=weights).fit(cov_type=kind, **by)
        theirs = [peer.params.iloc[-1], peer.std_errors.iloc[-1]]
        self.agree("two stages", [ours["theta"], ours["se"]], theirs, within)
        stage, count = ours["first_stage"], instruments.shape[1]
        both = instruments if controls is None else controls.join(instruments)
        for key, response in [("effects", treatment), ("reduced_form", outcome)]:
            line = IV2SLS(response, both, None, None, weights=weights).fit(cov_type=kind, **by)
            slopes = line.params.iloc[-count:]
            found = [[each[figure] for each in stage[key]] for figure in ("theta", "se")]
            self.agree(key, found, [slopes, line.std_errors.iloc[-count:]], 1e-6)
            if key == "effects":
                wald = slopes @ np.linalg.solve(line.cov.iloc[-count:, -count:], slopes)
                self.agree("F", stage["f"], wald / count, within)
        if count == 1:
            self.failures += stage["over_identification"] is not None
            return
        if result["absorbed"] and controls is not None:
            # With a moment for each cluster, their covariance would be singular.
            left = [sm.WLS(own, controls, weights).fit().resid for own in (outcome, treatment)]
            clear = instruments.apply(lambda own: sm.WLS(own, controls, weights).fit().resid)
            columns = [left[0], None, left[1].rename("treatment"), clear]
        test = IVGMM(*columns, weights=weights, weight_type=kind, **by).fit().j_stat
        found = [stage["over_identification"][key] for key in ("statistic", "df", "p_value")]
        self.agree("Hansen's J", found, [test.stat, test.df, test.pval], within)

    def weak_instrument(self) -> None:
        # A low level keeps the set of a useless instrument from being the whole line.
        fit = self.fit("-d treated --model late -z coin --learner linear --level 0.5")
        pieces = fit.result["first_stage"]["anderson_rubin"]
        ours = [end for piece in pieces for end in piece if end is not None]
        theirs = np.ravel(fit.peer().robust_confset(level=0.5))
        self.agree("Anderson-Rubin set", ours, theirs[np.isfinite(theirs)])


def main() -> None:
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    with tempfile.TemporaryDirectory() as folder:
        oracle = Oracle(Path(sys.argv[1]).resolve(), Path(folder))
        oracle.models()
        oracle.repeats()
        oracle.groups()
        oracle.treatments()
        oracle.arms()
        oracle.weights_and_clusters()
        oracle.instruments()
        oracle.weak_instrument()
    if oracle.failures:
        sys.exit(f"{oracle.failures} figures differ")
    print(f"All figures agree with DoubleML {dml.__version__}, statsmodels and linearmodels.")


if __name__ == "__main__":
    main()

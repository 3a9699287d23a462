//! Runs side by side, a column each, as a journal sets them.

use crate::event::{Accuracy, FitResult, StudyResult};
use crate::infer::{self, Estimate};
use crate::report::grid::{Cell, Grid};
use crate::report::numbers::{
    aligned_percent, confidence_set, interval, number, number_like, percent,
};
use crate::report::sections::{fit, study};
use crate::report::worded;
use crate::report::words::{contrast, listed};
use crate::report::{GAMMA_CAVEAT, Report, gamma_caveat, is_coordinated};
use crate::words::count;

/// The fits, then each one's effects by group, then the studies.
pub fn tables(reports: &[Report]) -> Vec<Grid> {
    let fits = Columns::of(reports, |report| report.state.fit.as_ref());
    let groups = fits.iter().flat_map(|fits| fits.runs.iter().enumerate());
    let groups = groups.filter_map(|(index, (report, result))| {
        let mut grid = fit::groups(report, result)?;
        if is_coordinated(result) {
            grid.note(GAMMA_CAVEAT);
        }
        Some(Grid { title: format!("{}, column ({})", grid.title, index + 1), ..grid })
    });
    let groups: Vec<Grid> = groups.collect();
    let studies = Columns::of(reports, |report| report.state.study.as_ref());
    fits.map(fit_table).into_iter().chain(groups).chain(studies.map(study_table)).collect()
}

pub fn fits(reports: &[Report]) -> Option<Grid> {
    Columns::of(reports, |report| report.state.fit.as_ref()).map(fit_table)
}

pub fn studies(reports: &[Report]) -> Option<Grid> {
    Columns::of(reports, |report| report.state.study.as_ref()).map(study_table)
}

struct Columns<'a, T> {
    runs: Vec<(&'a Report<'a>, &'a T)>,
    grid: Grid,
}

impl<'a, T> Columns<'a, T> {
    /// `None` when no run has this kind of result.
    fn of(reports: &'a [Report], result: fn(&'a Report) -> Option<&'a T>) -> Option<Self> {
        let runs: Vec<_> = reports.iter().filter_map(|each| Some((each, result(each)?))).collect();
        let heading = |(index, (report, _)): (usize, &(&Report, &T))| {
            format!("({}) {}", index + 1, report.name.unwrap_or_default()).trim_end().to_owned()
        };
        let mut grid = Grid::default();
        grid.header([String::new()].into_iter().chain(runs.iter().enumerate().map(heading)));
        (!runs.is_empty()).then_some(Self { runs, grid })
    }

    /// Adds a row, unless it is empty for every run.
    fn row<C: Into<Cell>>(&mut self, label: &str, cell: impl Fn(&Report, &T) -> Option<C>) {
        let cells: Vec<Option<C>> =
            self.runs.iter().map(|(run, result)| cell(run, result)).collect();
        if cells.iter().any(Option::is_some) {
            let cells = cells.into_iter().map(|cell| cell.map(Into::into).unwrap_or_default());
            self.grid.row([label.into()].into_iter().chain(cells));
        }
    }

    fn distinct(&self, of: impl Fn(&Report, &T) -> String) -> Vec<String> {
        let mut found = Vec::new();
        for value in self.runs.iter().map(|(report, result)| of(report, result)) {
            if !found.contains(&value) {
                found.push(value);
            }
        }
        found
    }
}

impl Columns<'_, FitResult> {
    /// An estimate with its stars, over its standard error.
    fn estimate(&mut self, label: &str, of: impl Fn(&Report, &FitResult) -> Option<Estimate>) {
        self.row(label, |report, fit| {
            let estimate = of(report, fit)?;
            let stars = [0.1, 0.05, 0.01].iter().filter(|&&p| estimate.p_value() < p).count();
            Some(Cell { text: number_like(estimate.theta, fit.analysis.estimate.se), stars })
        });
        self.row("", |report, fit| {
            Some(format!("({})", number_like(of(report, fit)?.se, fit.analysis.estimate.se)))
        });
    }
}

fn fit_table(mut table: Columns<FitResult>) -> Grid {
    table.grid.title = "Double machine learning estimates".into();
    table.row("Outcome", |report, _| Some(report.description.outcome.clone()));
    table.grid.rule();
    let treatment = |report: &Report| contrast(&report.spec.data, report.description);
    for label in table.distinct(|report, _| treatment(report)) {
        table.estimate(&label, |report, fit| {
            (treatment(report) == label).then_some(fit.analysis.estimate)
        });
    }
    for level in table.distinct(|_, fit| percent(fit.level)) {
        let at_level = |fit: &FitResult| percent(fit.level) == level;
        table.row(&format!("{level} interval"), |_, fit| {
            at_level(fit).then(|| interval(fit.analysis.estimate, fit.level))
        });
        table.row(&format!("{level} Anderson-Rubin set"), |_, fit| {
            let set =
                fit.analysis.first_stage.as_ref()?.anderson_rubin.filter(|_| at_level(fit))?;
            Some(confidence_set(set, fit.analysis.estimate.se))
        });
    }
    table.grid.rule();
    table.estimate("Plain DML (γ = 0)", |_, fit| is_coordinated(fit).then_some(fit.plain));
    table.estimate("OLS", |_, fit| fit.ols);
    table.estimate("Raw gap", |_, fit| Some(fit.raw_gap));
    table.grid.rule();
    settings(&mut table);
    notes(&mut table);
    table.grid
}

fn settings(table: &mut Columns<FitResult>) {
    table.row("Model", |_, fit| Some(fit.model.to_string().to_uppercase()));
    table.row("Learner", |_, fit| Some(fit.learner.to_string()));
    table.row("γ", |_, fit| fit.gamma.map(|gamma| number(gamma.value)));
    table.row("Instruments", |report, _| {
        let instruments = &report.description.instruments;
        (!instruments.is_empty()).then(|| listed(instruments, 3))
    });
    table.row("First-stage F", |_, fit| Some(fit::f_statistic(fit.analysis.first_stage.as_ref()?)));
    table.row("Robustness value", |_, fit| {
        Some(aligned_percent(fit.analysis.sensitivity?.robustness_value))
    });
    table.row("Features", |report, _| Some(count(report.description.features.len())));
    table.row("Folds", |_, fit| Some(count(fit.analysis.folds.len())));
    table.row("Repeats", |_, fit| Some(count(fit.analysis.repeats.len())));
    table.row("Weights", |report, _| report.spec.data.weights.clone());
    table.row("Clustered by", |report, _| report.spec.data.cluster.clone());
    table.row("Clusters", |_, fit| fit.analysis.clusters.map(count));
    table.row("Sample", |report, _| report.spec.data.filter.clone());
    table.row("Observations", |_, fit| Some(count(fit.analysis.rows)));
}

fn notes(table: &mut Columns<FitResult>) {
    let clustered = table.runs.iter().any(|(_, fit)| fit.analysis.clusters.is_some());
    let models = table.distinct(|_, fit| {
        format!("{}: {}.", fit.model.to_string().to_uppercase(), infer::wording(fit.model).title)
    });
    table.grid.note(format!(
        "Robust standard errors in parentheses{}. Stars mark p < 0.1 (one), p < 0.05 (two) and \
         p < 0.01 (three). {}",
        if clustered { ", clustered where shown" } else { "" },
        models.join(" ")
    ));
    let mut remarks: Vec<(String, Vec<String>)> = Vec::new();
    for (&(report, fit), number) in table.runs.iter().zip(1..) {
        for remark in gamma_caveat(fit).into_iter().chain(faults(report)) {
            match remarks.iter_mut().find(|(known, _)| *known == remark) {
                Some((_, columns)) => columns.push(format!("({number})")),
                None => remarks.push((remark, vec![format!("({number})")])),
            }
        }
    }
    for (remark, columns) in remarks {
        let noun = if columns.len() == 1 { "Column" } else { "Columns" };
        table.grid.note(format!("{noun} {}: {remark}", columns.join(", ")));
    }
}

/// Warnings and failed checks without their advice, which is for the author and not for a reader.
fn faults(report: &Report) -> impl Iterator<Item = String> {
    report.findings().filter(|each| each.is_fault()).map(|each| worded(each).sentence())
}

fn study_table(mut table: Columns<StudyResult>) -> Grid {
    table.grid.title = "Monte Carlo studies".into();
    table.row("Design", |report, _| Some(study::design(report)));
    table.row("True θ", |_, study| Some(number(study.truth)));
    table.row("Trials", |_, study| Some(count(study.trials)));
    table.row("Level", |_, study| Some(percent(study.level)));
    type Figure = fn(&Accuracy) -> String;
    let figures: [(&str, Figure); 3] = [
        ("bias", |of| study::with_error(of.bias)),
        ("RMSE", |of| study::with_error(of.rmse)),
        ("coverage", |of| study::coverage(of.coverage)),
    ];
    for (index, method) in study::METHODS.iter().enumerate() {
        table.grid.rule();
        for (figure, write) in figures {
            table.row(&format!("{} {figure}", method.name), |report, result| {
                study::methods(report).get(index).map(|_| write((method.accuracy)(result)))
            });
        }
    }
    table.row("C-DML less DML", |report, result| {
        study::methods(report).get(1).map(|_| study::with_error(result.paired_difference))
    });
    table.grid.note("Monte Carlo errors in parentheses.");
    if table.runs.iter().any(|(_, study)| study.coordinated_share > 0.0) {
        table.grid.note(GAMMA_CAVEAT);
    }
    table.grid
}

//! Where a study's tables come from.

use std::ops::ControlFlow;

use rand::RngExt;
use rand_distr::StandardNormal;
use serde::{Deserialize, Serialize};

use super::synthetic::{self, Formulas};
use crate::design::Design;
use crate::error::{Error, Result, refuse};
use crate::fit::{Fitter, InMemory, Recorder, Repeat, run_each};
use crate::infer;
use crate::learn::{Member, PARTS, Problem};
use crate::numeric::{Stream, mean};
use crate::spec::{Method, Plan, Study, StudyDesign};

pub struct Draw {
    pub design: Design,
    pub truth: Option<Truth>,
}

/// E[D | X] and E[Y | X] for each row.
pub struct Truth {
    pub m: Vec<f64>,
    pub l: Vec<f64>,
}

pub struct World<'a> {
    pub theta: f64,
    rows: usize,
    source: Source<'a>,
}

enum Source<'a> {
    Synthetic(Formulas),
    /// Real features and treatments, under a simulated outcome.
    Real(&'a Design, Outcome),
}

#[derive(Serialize, Deserialize)]
struct Outcome {
    /// The effect to use when the study names none.
    theta: f64,
    /// g(X) for each row.
    baseline: Vec<f64>,
    /// What the noise is drawn from.
    residuals: Vec<f64>,
}

pub fn check(study: &Study, design: &Design) -> Result<()> {
    match study.rows {
        Some(rows) if study.design.needs_rows() && rows > design.rows() => {
            refuse!("--rows is {rows}, but the table has only {} to draw from", design.rows())
        }
        _ => Ok(()),
    }
}

/// The first trial's table.
pub fn table(study: &Study, design: &Design, plan: &Plan, threads: usize) -> Result<Design> {
    check(study, design)?;
    let host = InMemory::new(|_| ControlFlow::Continue(()));
    Ok(World::new(study, design, plan, Recorder::new(&host), threads)?.draw(plan, 0).design)
}

impl<'a> World<'a> {
    pub fn new(
        study: &Study,
        design: &'a Design,
        plan: &Plan,
        recorder: Recorder,
        threads: usize,
    ) -> Result<Self> {
        let source = match study.design {
            StudyDesign::Regimes => Source::Synthetic(synthetic::regimes),
            StudyDesign::Curved => Source::Synthetic(synthetic::curved),
            StudyDesign::Pension => Source::Real(design, assets(design, plan)?),
            StudyDesign::Table => {
                let imitated = || imitate(design, plan, recorder.detached(), threads);
                Source::Real(design, recorder.remember("outcome", imitated)?)
            }
        };
        let own = if let Source::Real(_, outcome) = &source { outcome.theta } else { 1.0 };
        let theta = study.theta.unwrap_or(own);
        let rows = study.rows.unwrap_or(design.rows());
        Ok(Self { theta, rows, source })
    }

    pub fn draw(&self, plan: &Plan, trial: usize) -> Draw {
        let mut random = Stream::new(plan.seed).named("table").numbered(trial).random();
        let (whole, Outcome { baseline, residuals, .. }) = match &self.source {
            Source::Synthetic(formulas) => {
                return synthetic::draw(*formulas, self.rows, self.theta, &mut random);
            }
            Source::Real(design, outcome) => (design, outcome),
        };
        let chosen = rand::seq::index::sample(&mut random, whole.rows(), self.rows);
        let mut rows: Vec<u32> = chosen.iter().map(|row| row as u32).collect();
        rows.sort_unstable();
        let mut design = whole.select(&rows);
        for (at, row) in rows.into_iter().enumerate() {
            let noise = residuals[random.random_range(0..residuals.len())];
            design.outcome[at] = self.theta * design.treatment[at] + baseline[row as usize] + noise;
        }
        Draw { design, truth: None }
    }
}

/// Net financial assets in $1,000, for the households of the 401(k) sample, with noise N(0, 3²).
fn assets(design: &Design, plan: &Plan) -> Result<Outcome> {
    let column = |name: &str| {
        let place = design.feature_sources.iter().position(|source| source == name);
        place.ok_or_else(|| {
            Error::Input(format!("the 401k design needs the sample's column {name}"))
        })
    };
    let places =
        [column("inc")?, column("age")?, column("pira")?, column("marr")?, column("fsize")?];
    let baseline = (0..design.rows()).map(|row| {
        let [income, age, ira, married, size] =
            places.map(|feature| design.feature_value(row, feature));
        0.15 * income * ((age - 40.0) / 25.0).exp() + 2.0 * ira * income.sqrt()
            - 3.0 * married
            - 0.8 * size
    });
    let mut random = Stream::new(plan.seed).named("noise").random();
    let residuals = (0..100_000).map(|_| 3.0 * random.sample::<f64, _>(StandardNormal)).collect();
    Ok(Outcome { theta: 1.0, baseline: baseline.collect(), residuals })
}

/// An outcome like the real one: the default fit's θ̂ and held-out residuals, and as g the average
/// of the stack's members, fitted to Y − θ̂·D on all rows.
fn imitate(design: &Design, plan: &Plan, recorder: Recorder, threads: usize) -> Result<Outcome> {
    let plan = Method { gamma: Some(vec![0.0]), seed: plan.seed, ..Method::default() }.check()?;
    let fitter = Fitter::new(design, &plan, recorder, threads);
    let held_out = Repeat::new(&fitter, 0, threads)?.fit()?.held_out;
    let theta = fitter.question.estimate(&held_out)?.theta;
    let rest: Vec<f64> =
        design.outcome.iter().zip(&design.treatment).map(|(y, d)| y - theta * d).collect();
    let residuals: Vec<f64> = (0..design.rows())
        .map(|row| rest[row] - held_out.values[1][row] + theta * held_out.values[0][row])
        .collect();

    let Fitter { levels, features, members, .. } = &fitter;
    let stream = Stream::new(plan.seed).named("outcome");
    let (rows, proceed) = (&held_out.rows, || recorder.proceed());
    let parts = infer::deal(&fitter.question, rows, PARTS, stream);
    let problem = |target| {
        let train = rows.iter().zip(&parts).map(|(&row, &part)| (row, part as u8));
        let values = (target, design.weights.as_deref());
        Problem::new(features, train, values, false, stream, &proceed)
    };
    let effects = levels.effects(&problem(&rest))?;
    let within: Vec<f64> =
        (0..).zip(&rest).map(|(row, value)| value - levels.offset(&effects, row)).collect();
    let predict = |member: &&Member| member.fit(&problem(&within))?.predict(features, rows);
    let fits = run_each(threads, members, predict)?;
    let average = |row: usize| mean(&fits.iter().map(|fit| fit[row]).collect::<Vec<_>>());
    let baseline = (0..design.rows()).map(|row| rest[row] - within[row] + average(row)).collect();
    Ok(Outcome { theta, baseline, residuals })
}

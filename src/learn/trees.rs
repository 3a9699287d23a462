//! Boosted trees and random forests, from hessboost.

use std::num::NonZeroUsize;
use std::ops::ControlFlow;

use hessboost::config::{GrowPolicy, LinearTree, TrainingParamsBuilder};
use hessboost::data::ViewCuts;
use hessboost::model::ModelFormat;
use hessboost::prelude::{
    BoostedModel, DMatrix, ImportanceType, Iterations, Trainer, TrainingParams, TreeMethod,
};
use hessboost::training::RoundEval;
use serde::{Deserialize, Serialize, Serializer, ser};

use super::scale::Scaler;
use super::shortlist::{is_wide, shortlist};
use super::{Features, Form, Member, Problem};
use crate::error::{Error, Result};
use crate::numeric::{Matrix, thin};

pub const BOOST: Member = Member {
    costly: true,
    is_flat: true,
    ..Member::new("boost", |problem| boosted(problem, Style::Plain))
};
/// They need fewer rows than plain leaves for a smooth curve, and take twice as long.
pub const LINEAR_LEAVES: Member = Member {
    name: "linear-leaves",
    fit: |problem| boosted(problem, Style::LinearLeaves),
    longest_table: 30_000,
    ..BOOST
};
/// On a long table these alone leave about the bias of the two above together, in half the time.
pub const BOLD_BOOST: Member = Member {
    name: "bold-boost",
    // A propensity's noise would be divided by.
    fit: |problem| boosted(problem, if problem.propensity { Style::Plain } else { Style::Bold }),
    ..BOOST
};
pub const FOREST: Member = Member { costly: true, is_flat: true, ..Member::new("forest", forest) };

#[derive(Clone, Copy)]
enum Style {
    Plain,
    LinearLeaves,
    /// Long steps, which shrink less, and fine cuts, which come nearer to a sharp edge.
    Bold,
}

/// A view of the shared features, whose bins are found once for all folds.
pub struct Binned(DMatrix);

/// Predicts the mean of its models.
#[derive(Serialize, Deserialize)]
pub struct Trees {
    models: Vec<Model>,
    /// The features that the models see, where that is not all of them.
    shortlist: Option<Vec<usize>>,
}

/// Stored in hessboost's binary format, which its later releases promise to read.
#[derive(Deserialize)]
#[serde(try_from = "Vec<u8>")]
struct Model(BoostedModel);

impl Serialize for Model {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.0.encode(ModelFormat::Binary).map_err(ser::Error::custom)?.serialize(serializer)
    }
}

impl TryFrom<Vec<u8>> for Model {
    type Error = Error;

    fn try_from(bytes: Vec<u8>) -> Result<Self> {
        BoostedModel::decode(bytes, ModelFormat::Binary).map(Self).map_err(failed)
    }
}

impl Trees {
    pub fn predict(&self, features: &Matrix, rows: &[u32]) -> Result<Vec<f64>> {
        const CHUNK: usize = 4096;
        let mut means = vec![0.0; rows.len()];
        for Model(model) in &self.models {
            for (rows, means) in rows.chunks(CHUNK).zip(means.chunks_mut(CHUNK)) {
                let values = match &self.shortlist {
                    Some(columns) => narrowed(&features.select(rows), columns),
                    None => features.select(rows),
                };
                let own = model.predict_rows(values.values(), Iterations::Best).map_err(failed)?;
                for (mean, &value) in means.iter_mut().zip(own.as_slice()) {
                    *mean += f64::from(value) / self.models.len() as f64;
                }
            }
        }
        Ok(means)
    }
}

fn narrowed(matrix: &Matrix, columns: &[usize]) -> Matrix {
    Matrix::from_fn(matrix.rows(), columns.len(), |row, at| matrix.row(row)[columns[at]])
}

/// Trees on some of the features, or on all.
fn grown_on(
    problem: &Problem,
    shortlist: Option<Vec<usize>>,
    grow: impl FnOnce(&Problem) -> Result<Vec<Model>>,
) -> Result<Form> {
    let narrow = |columns: &Vec<usize>| Features::new(narrowed(&problem.features.matrix, columns));
    let models = match &shortlist.as_ref().map(narrow) {
        Some(features) => grow(&Problem { features, ..problem.thinned(usize::MAX) })?,
        None => grow(problem)?,
    };
    Ok(Form::Trees(Trees { models, shortlist }))
}

fn boosted(problem: &Problem, style: Style) -> Result<Form> {
    const SHORTLIST: usize = 128;
    let matrix = &problem.features.matrix;
    // Chosen without the validation rows, which must still see an overfit.
    let columns = is_wide(matrix).then(|| {
        let rows = problem.rows_where(|part| part != 0);
        shortlist(problem, &Scaler::new(matrix, &rows), &rows, SHORTLIST)
    });
    let columns = columns.filter(|own| !own.is_empty());
    grown_on(problem, columns, |own| Ok(vec![Model(boost(own, style)?)]))
}

fn failed(cause: hessboost::error::HessboostError) -> Error {
    Error::Failure(format!("the trees could not be grown: {cause}"))
}

fn boost(problem: &Problem, style: Style) -> Result<BoostedModel> {
    let train = view(problem, &problem.rows_where(|part| part != 0))?;
    let validation = view(problem, &thin(problem.rows_where(|part| part == 0), 20_000))?;
    let rows = train.n_rows() as f64;
    let (pace, leaf) = ((rows / 5_000.0).powf(0.25).clamp(1.0, 2.0), (rows / 10.0).max(1.0));
    let settings = settings(problem)
        .max_depth(((rows.log2() / 2.0 - 2.5).round() as usize).clamp(2, 6))
        .subsample((150_000.0 / rows).min(1.0))
        .min_child_weight(leaf.min(10.0));
    let settings = match style {
        Style::Plain => settings.eta(0.15 * pace),
        Style::Bold => settings.eta(0.35).max_bin(256),
        // The features span a range of one, whatever their units. Clamping tames heavy tails.
        Style::LinearLeaves => (settings.eta(0.25 * pace).min_child_weight(leaf.min(20.0)))
            .linear_tree(LinearTree::new(0.1).map_err(failed)?.with_clamp(true)),
    };
    let settings = settings.build().map_err(failed)?;
    // The crate's own rule would go on for any gain, however small, but it marks the best round.
    let trainer = Trainer::new(&settings, &train, 1000)
        .eval(&validation, "validation")
        .early_stopping_rounds(NonZeroUsize::MAX);
    let patience = if matches!(style, Style::Bold) { 20 } else { 10 };
    let (mut mark, mut stalled) = (f64::INFINITY, 0);
    grow(problem, trainer, move |errors| {
        (mark, stalled) =
            if errors[0] < mark * (1.0 - 1e-3) { (errors[0], 0) } else { (mark, stalled + 1) };
        stalled < patience
    })
}

/// Every node of a forest searches every feature, so on a wide table it gets only those that boosted
/// trees gain most from.
fn forest(problem: &Problem) -> Result<Form> {
    const WIDEST: usize = 128;
    const SHORTLIST: usize = 48;
    let matrix = &problem.features.matrix;
    if matrix.columns() <= WIDEST {
        return grown_on(problem, None, groves);
    }
    let gains = boost(problem, Style::Plain)?.feature_importance(ImportanceType::TotalGain);
    let gain = |column: &usize| gains.get(column).copied().unwrap_or(0.0);
    let mut columns: Vec<usize> = (0..matrix.columns()).collect();
    columns.sort_by(|a, b| gain(b).total_cmp(&gain(a)));
    columns.truncate(SHORTLIST);
    grown_on(problem, Some(columns), groves)
}

fn groves(problem: &Problem) -> Result<Vec<Model>> {
    // Trees grow a few at a time, so that memory stays small and a stop is heard.
    const GROVES: usize = 5;
    const TREES_IN_A_GROVE: usize = 10;
    let train = view(problem, &problem.train)?;
    let rows = train.n_rows() as f64;
    // Trees that see more rows are less biased, but a propensity's noise would be divided by.
    let (share, least_leaf) = if problem.propensity { (0.5, 10.0) } else { (0.8, 5.0) };
    let grove = |grove| {
        let settings = settings(problem)
            .seed(problem.stream.numbered(grove).seed())
            .num_parallel_tree(TREES_IN_A_GROVE)
            .eta(1.0)
            .lambda(0.0)
            .subsample((20_000.0 / rows).min(share))
            .max_bin(128)
            .colsample_bynode(0.8)
            .min_child_weight((rows / 10.0).min(least_leaf))
            .grow_policy(GrowPolicy::LossGuide)
            .unlimited_depth()
            .max_leaves((10.0 * rows.sqrt()).min(1536.0) as usize);
        let settings = settings.build().map_err(failed)?;
        grow(problem, Trainer::new(&settings, &train, 1), |_| true).map(Model)
    };
    (0..GROVES).map(grove).collect()
}

fn settings(problem: &Problem) -> TrainingParamsBuilder {
    TrainingParams::builder().tree_method(TreeMethod::Hist).max_bin(64).seed(problem.stream.seed())
}

fn view(problem: &Problem, rows: &[u32]) -> Result<DMatrix> {
    let matrix = &problem.features.matrix;
    let (values, width) = (matrix.values().clone(), matrix.columns());
    let share = || DMatrix::from_dense_shared(values, matrix.rows(), width, f32::NAN);
    let binned = problem.features.binned.get_or_init(|| share().map(Binned).map_err(failed));
    let Binned(all) = binned.as_ref().map_err(Error::clone)?;
    let places: Vec<usize> = rows.iter().map(|&row| row as usize).collect();
    let column =
        |of: &dyn Fn(u32) -> f64| rows.iter().map(|&row| of(row) as f32).collect::<Vec<f32>>();
    let mut view = all.select_rows_with_cuts(&places, ViewCuts::Source).map_err(failed)?;
    if problem.weights.is_some() {
        view = view.with_weights(&column(&|row| problem.weight(row))).map_err(failed)?;
    }
    view.with_labels(&column(&|row| problem.response(row))).map_err(failed)
}

/// `goes_on` sees each round's validation errors.
fn grow<'a>(
    problem: &'a Problem,
    trainer: Trainer<'a>,
    mut goes_on: impl FnMut(&[f64]) -> bool + Send + 'a,
) -> Result<BoostedModel> {
    let proceed = problem.proceed;
    let heed = move |round: RoundEval| {
        if proceed().is_ok() && goes_on(round.values()) {
            ControlFlow::Continue(())
        } else {
            ControlFlow::Break(())
        }
    };
    let trained = trainer.on_round(heed).train().map_err(failed)?;
    // A model cut short by a stop must not pass for a finished one.
    proceed()?;
    Ok(trained.model)
}
